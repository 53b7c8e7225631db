from typing import Any

from krait._arrays import Array, contiguous, device_of, is_complex, lend, native, scalar_for, zeros
from krait._context import context_for
from krait._operators import Hints, Matrix, Space
from krait._options import split_options
from krait._sparse import Sparse, entries_of


def preconditioner(A: Sparse, pc_type: str | None = None, options: str = "", **keywords: Any) -> Any:
    """Returns an approximate inverse of A, as a LinearOperator of SciPy's, or for a matrix on a GPU, of CuPy's.

    Without a `pc_type`, Krait chooses one. The keywords are the hints and the options of a `Solver`.
    """
    hints = Hints(**{name: keywords.pop(name) for name in Hints.__annotations__ if name in keywords})
    of_context, of_preconditioner = split_options(options, keywords | {"pc_type": pc_type})
    entries = entries_of(A)
    device = device_of(entries.values)
    context = context_for(of_context, device)
    with context:
        block_size = hints.block_size_for(entries.shape[0], entries.block_size)
        space = Space.of(context, scalar_for(entries.values.dtype), entries.shape, block_size)
        matrix = Matrix(space, A, entries)
        hints.give_to_matrix(matrix)
        core = space.core.Preconditioner(matrix.core, of_preconditioner)

    def apply(r: Array, is_transposed: bool = False) -> Array:
        r = native(r).reshape(-1)
        if is_complex(r) and not space.dtype.startswith("complex"):
            return apply(r.real, is_transposed) + 1j * apply(r.imag, is_transposed)
        r = contiguous(r, space.dtype)
        z = zeros(r.shape, r)
        with context:
            core.apply(*lend(context, r, z), is_transposed)
        return z

    if device is None:
        from scipy.sparse.linalg import LinearOperator
    else:
        from cupyx.scipy.sparse.linalg import LinearOperator
    return LinearOperator(
        entries.shape, matvec=apply, rmatvec=lambda r: apply(r.conj(), True).conj(), dtype=space.dtype
    )
