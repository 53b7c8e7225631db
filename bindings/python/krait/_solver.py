import signal
import threading
from collections.abc import Callable, Mapping
from typing import Any, Literal

import numpy as np

from krait import _core
from krait._arrays import (
    Array,
    columns_of,
    device_of,
    is_complex,
    lend,
    library_of,
    moved_like,
    native,
    of_same_kind,
    scalar_for,
    zeros,
)
from krait._context import agree, context_for, of_all_ranks
from krait._errors import ConvergenceError, InputError
from krait._operators import Hints, Matrix, Space, function_operator, is_for_gpu
from krait._options import split_options
from krait._result import Result, worst_of
from krait._sparse import Sparse, entries_of, is_function

_GUESS = {flag: _core.Options("", {"ksp_initial_guess_nonzero": str(flag)}) for flag in (False, True)}


def _ctrl_c_raises() -> bool:
    return (
        threading.current_thread() is threading.main_thread()
        and signal.getsignal(signal.SIGINT) is signal.default_int_handler
    )


def _complex_type(dtype: str) -> str:
    return {"float32": "complex64", "float64": "complex128"}.get(dtype, dtype)


class Solver:
    """Sets up for a matrix once, and solves with it any number of times.

    Krait chooses the method and the preconditioner from the matrix, unless options name them.

    Args:
        A: A sparse matrix of SciPy's, CuPy's or PyTorch's, in any format; it is copied. Or a LinearOperator.
        options: In PETSc's syntax, as in "-ksp_type cg -pc_type gamg".
        coordinates: A row for each node. For elasticity, with each node's unknowns together; or with `gradient`.
        block_size: The unknowns of one node.
        null_space: Columns that A maps to zero, or "constant".
        near_null_space: Columns that A maps nearly to zero, for multigrid.
        fields: The rows of each field by its name, or an array with each row's field.
        gradient: The discrete gradient, for edge elements.
        pmat: The matrix to build the preconditioner from, in place of A.
        M: A preconditioner of your own: a function, a LinearOperator or a matrix.
        callback: It is called with each iteration's number and residual norm.
        dtype: The type to compute in. Default: A's, or float64 for integers.
        comm: An mpi4py communicator. A, b and x are then each rank's rows, and A has all columns.
        **keywords: Further options, as in pc_type="gamg" or backend="cpu". rtol, atol and maxiter are short names.
    """

    _is_for_one_solve = False

    def __init__(
        self,
        A: Sparse,
        options: str = "",
        *,
        coordinates: Array = None,
        block_size: int | None = None,
        null_space: Array = None,
        near_null_space: Array = None,
        fields: Mapping[str, Array] | Array = None,
        gradient: Sparse = None,
        pmat: Sparse = None,
        M: Any = None,
        callback: Callable[[int, float], object] | None = None,
        dtype: Any = None,
        comm: Any = None,
        **keywords: Any,
    ) -> None:
        of_context, of_solver = split_options(options, keywords)
        hints = Hints(block_size, coordinates, null_space, near_null_space, fields, gradient)
        entries = agree(comm, lambda: None if is_function(A) else entries_of(A))
        if entries is None and not hasattr(A, "shape"):
            raise InputError("a function has no shape; wrap it in a scipy.sparse.linalg.LinearOperator")
        shape = entries.shape if entries else A.shape
        size = hints.block_size_for(shape[0], entries.block_size if entries else 1, comm)
        device = (
            device_of(entries.values) if entries else __import__("cupy").cuda.Device().id if is_for_gpu(A) else None
        )
        scalar = scalar_for(np.dtype(dtype) if dtype is not None else entries.values.dtype if entries else A.dtype)
        if len(scalars := of_all_ranks(comm, scalar)) > 1:
            raise InputError(f"the ranks have given {' and '.join(sorted(scalars))}; name one as dtype=")
        context = context_for(of_context, device, comm)
        with context:
            self._space = space = Space.of(context, scalar, shape, size)
            self._matrix = Matrix(space, A, entries, self._is_for_one_solve) if entries else None
            self._pmat = None if pmat is None else Matrix(space, pmat)
            operator = self._matrix.core if self._matrix else function_operator(space, A)
            for matrix in filter(None, (self._matrix, self._pmat)):
                hints.give_to_matrix(matrix)
            if not self._matrix:
                hints.give_to_operator(operator, space)
            self._core = space.core.Solver(operator, of_solver)
            self._has_guess = False
            if self._pmat:
                self._core.set_preconditioner_matrix(self._pmat.core)
            if M is not None:
                self._core.set_preconditioner(function_operator(space, M) if is_function(M) else Matrix(space, M).core)
            if callback is not None:
                self._core.set_monitor(space.guarded(callback))
            self._core.set_up(_ctrl_c_raises())

    def solve(self, b: Array, x0: Array = None, *, trans: Literal["N", "T", "H"] = "N") -> Result:
        """Solves A x = b, or with `trans`, A^T x = b or A^H x = b. A failure to converge is told by the result.

        b is a vector, or has a column for each right-hand side. x0 is a guess of x's shape. Neither is changed.
        """
        given, b = b, native(b)
        sides, solutions, has_parts = agree(self._space.context.comm, lambda: self._vectors(b, x0, trans))
        if has_parts:
            join = library_of(b).vstack
            parts = join((solutions.real, solutions.imag))
            results = self._solve(join((sides.real, sides.imag)), parts, trans, x0 is not None)
            solutions[:] = parts[: len(sides)] + 1j * parts[len(sides) :]
            results = [worst_of(x, results[k :: len(sides)]) for k, x in enumerate(solutions)]
            for result in results:
                result.columns = ()
        else:
            results = self._solve(sides, solutions, trans, x0 is not None)
        for result in results:
            result.x = of_same_kind(result.x, given)
        return results[0] if b.ndim == 1 else worst_of(of_same_kind(solutions.T, given), results)

    def _vectors(self, b: Array, x0: Array, trans: str) -> tuple[Array, Array, bool]:
        """The rows of b and x. A real matrix takes a complex b's two parts as right-hand sides of their own."""
        if trans not in ("N", "T", "H"):
            raise InputError(f"trans is 'N', 'T' or 'H', not {trans!r}")
        space = self._space
        size = space.shape[trans == "N"]
        has_parts = is_complex(b) and not space.dtype.startswith("complex")
        dtype = _complex_type(space.dtype) if has_parts else space.dtype
        sides = columns_of(b, dtype)
        solutions = zeros((len(sides), size), sides)
        if x0 is not None:
            x0 = moved_like(native(x0), b)
            if tuple(x0.shape) != (size, *b.shape[1:]):
                raise InputError(f"x0 has the shape {tuple(x0.shape)}, and x has {(size, *b.shape[1:])}")
            solutions[:] = columns_of(x0, dtype)
        return sides, solutions, has_parts

    def _solve(self, sides: Array, solutions: Array, trans: str, has_guess: bool) -> list[Result]:
        context, count = self._space.context, len(sides)
        b, x = [sides[k] for k in range(count)], [solutions[k] for k in range(count)]
        lent = lend(context, *b, *x)
        with context:
            if self._has_guess is not has_guess:
                self._core.set_options(_GUESS[has_guess])
                self._has_guess = has_guess
            outcomes = self._core.solve(lent[:count], lent[count:], trans, _ctrl_c_raises())
        return [Result(x[k], *outcomes[k].fields()) for k in range(count)]

    def update(self, A: Sparse | Array = None, *, pmat: Sparse | Array = None) -> None:
        """Takes new values in the order of A.data, or a whole matrix of the same shape.

        The next solve refreshes the preconditioner, which on the same pattern costs less than a set-up.
        """
        with self._space.context:
            for name, matrix, new in (("A", self._matrix, A), ("pmat", self._pmat, pmat)):
                if new is not None:
                    if matrix is None:
                        raise InputError(f"this solver has no matrix {name} to update")
                    matrix.update(new)

    def set_options(self, options: str = "", **keywords: Any) -> None:
        """Changes options. A new tolerance or limit keeps the set-up."""
        of_context, of_solver = split_options(options, keywords)
        if of_context:
            raise InputError(f"{of_context} can be given only when a Solver is made")
        with self._space.context:
            self._core.set_options(of_solver)
            self._has_guess = False

    def view(self) -> str:
        """Describes the method, the preconditioner, the matrix and the hardware."""
        with self._space.context:
            return str(self._core.view())


class _OneSolve(Solver):
    """It ends within the call that was given A, so it needs no copy."""

    _is_for_one_solve = True


def solve(
    A: Sparse, b: Array, options: str = "", *, x0: Array = None, trans: Literal["N", "T", "H"] = "N", **keywords: Any
) -> Array:
    """Returns the x of A x = b, as the kind of array that b is. The other arguments are those of `Solver`.

    A may be read in place, and must not change during the call.

    Raises:
        ConvergenceError: With the explanation, if the solve fails.
    """
    if (
        keywords.get("dtype") is None
        and hasattr(A, "dtype")
        and scalar_for(native(b).dtype) in ("float64", "complex128")
    ):
        keywords["dtype"] = "complex128" if is_complex(A) else "float64"
    result = _OneSolve(A, options, **keywords).solve(b, x0, trans=trans)
    if not result.converged:
        raise ConvergenceError(result)
    return result.x
