"""Solves that PyTorch can differentiate."""

from typing import Any

import torch

from krait._arrays import Array, moved_like, native, scalar_for
from krait._errors import ConvergenceError, InputError
from krait._result import Result
from krait._solver import Solver
from krait._sparse import Entries, Sparse, entries_of


def _solution(result: Result) -> Array:
    if not result.converged:
        raise ConvergenceError(result)
    return result.x


def _projected(of_x: Array, null_space: Array) -> Array:
    """x has no part in the null space, so the gradient's part there has no effect."""
    if null_space is None:
        return of_x
    if isinstance(null_space, str):
        return of_x - of_x.mean(0)
    basis = torch.linalg.qr(moved_like(native(null_space), of_x).reshape(len(of_x), -1).to(of_x)).Q
    return of_x - basis @ (basis.mH @ of_x)


class _Solve(torch.autograd.Function):  # type: ignore[misc]
    """If A^H y is the gradient of x, then y is that of b, and -y[i] conj(x[j]) that of A[i, j]."""

    @staticmethod
    def forward(
        ctx: Any, values: Array, b: Array, entries: Entries, solver: Solver, x0: Array, null_space: Array
    ) -> Array:
        x = _solution(solver.solve(b, x0)).clone()
        ctx.save_for_backward(x)
        ctx.solver, ctx.entries, ctx.null_space = solver, entries, null_space
        ctx.models = values.new_empty(0), b.new_empty(0)
        return x

    @staticmethod
    @torch.autograd.function.once_differentiable  # type: ignore[untyped-decorator]
    def backward(ctx: Any, of_x: Array) -> tuple[Array, ...]:
        (x,) = ctx.saved_tensors
        y = _solution(ctx.solver.solve(_projected(of_x, ctx.null_space), trans="H"))
        of_values = None
        if ctx.needs_input_grad[0]:
            rows, columns = (moved_like(indices, x) for indices in (ctx.entries.rows(), ctx.entries.columns))
            of_values = (-y).index_select(0, rows) * x.conj().resolve_conj().index_select(0, columns)
            of_values = _like(of_values.sum(1) if x.ndim == 2 else of_values, ctx.models[0])
        return of_values, _like(y, ctx.models[1]), None, None, None, None


def _like(gradient: Array, model: Array) -> Array:
    return (gradient.real if gradient.is_complex() and not model.is_complex() else gradient).to(model)


def solve(A: Sparse, b: Array, options: str = "", *, values: Array = None, x0: Array = None, **keywords: Any) -> Array:
    """Returns the x of A x = b, differentiable in b and in A's values. The backward pass reuses the set-up.

    Args:
        A: A square sparse matrix, of any library if `values` is given or A needs no gradient.
        b: A tensor with one right-hand side, or with one in each column.
        values: A tensor that replaces A's values, in their order. Prefer it for large CSR matrices, since PyTorch
            differentiates the making of a CSR tensor through a dense one.
        options: With the keywords, as for `krait.Solver`.

    Raises:
        ConvergenceError: If the solve fails, in either pass.
    """
    if values is None and isinstance(A, torch.Tensor):
        A = A if A.layout == torch.sparse_csr else (A if A.layout == torch.sparse_coo else A.to_sparse()).coalesce()
        values = A.values()
    entries = entries_of(A)
    if not isinstance(b, torch.Tensor):
        raise InputError(f"b must be a tensor, not {type(b).__name__}")
    if values is None:
        values = torch.as_tensor(entries.values)
    elif entries.is_converted:
        raise InputError("values need a matrix in CSR, CSC or COO form")
    if entries.shape[0] != entries.shape[1] or (values.requires_grad and entries.form == "bsr"):
        raise InputError("gradients need a square matrix in CSR, CSC or COO form")
    entries.first, entries.columns = (moved_like(indices, values) for indices in (entries.first, entries.columns))
    entries.values = values.detach().resolve_conj()
    keywords.setdefault("dtype", scalar_for(torch.promote_types(values.dtype, b.real.dtype)))
    return _Solve.apply(values, b, entries, Solver(entries, options, **keywords), x0, keywords.get("null_space"))
