"""Sparse matrices of SciPy, CuPy and PyTorch, in the three forms that the library takes."""

from dataclasses import dataclass, replace
from typing import Any, Literal, TypeAlias

import numpy as np
import scipy.sparse

from krait._arrays import Array, as_indices, contiguous, is_tensor, library_of, moved_like, native
from krait._errors import InputError

Sparse: TypeAlias = Any


@dataclass(slots=True)
class Entries:
    """The values keep the order of the user's own, so that new ones can be given in it."""

    form: Literal["csr", "bsr", "coo"]
    shape: tuple[int, int]
    first: Array  # The offsets; for COO, the rows.
    columns: Array
    values: Array
    block_size: int = 1
    is_converted: bool = False  # From a format whose values have another order.

    def rows(self) -> Array:
        """Of each entry, or each block."""
        return self.first if self.form == "coo" else _expanded(self.first, len(self.columns))

    def as_coo(self) -> "Entries":
        """The values keep their order."""
        size = self.block_size
        within = moved_like(np.arange(size * size), self.columns)
        rows, columns = (contiguous(blocks, "int64")[:, None] * size for blocks in (self.rows(), self.columns))
        rows, columns = (rows + within // size).reshape(-1), (columns + within % size).reshape(-1)
        return replace(self, form="coo", first=rows, columns=columns, block_size=1)

    def has_pattern_of(self, other: "Entries") -> bool:
        pairs = ((self.first, other.first), (self.columns, other.columns))
        is_alike = (self.form, self.block_size, type(self.first)) == (other.form, other.block_size, type(other.first))
        return is_alike and all(a.shape == b.shape and bool((a == b).all()) for a, b in pairs)


def _expanded(offsets: Array, count: int) -> Array:
    library = library_of(offsets)
    if is_tensor(offsets):
        return library.repeat_interleave(offsets.diff().long(), output_size=count)
    if library is np:
        return np.repeat(np.arange(len(offsets) - 1, dtype=offsets.dtype), np.diff(offsets))
    return library.searchsorted(offsets, library.arange(count, dtype=offsets.dtype), side="right") - 1


def is_sparse(A: Any) -> bool:
    return (is_tensor(A) and "sparse" in str(A.layout)) or hasattr(A, "tocsr")


def is_function(A: Any) -> bool:
    return not is_sparse(A) and (hasattr(A, "matvec") or callable(A))


def _of_tensor(A: Any) -> Entries:
    layout, shape = str(A.layout).removeprefix("torch.sparse_"), (A.shape[0], A.shape[1])
    if layout == "coo":
        return Entries("coo", shape, A._indices()[0], A._indices()[1], native(A._values()))
    values = native(A.values())
    if layout == "csr":
        return Entries("csr", shape, A.crow_indices(), A.col_indices(), values)
    if layout == "csc":
        return Entries("coo", shape, A.row_indices(), _expanded(A.ccol_indices(), len(values)), values)
    if layout == "bsr" and values.shape[1] == values.shape[2]:
        return Entries("bsr", shape, A.crow_indices(), A.col_indices(), values, values.shape[1])
    return replace(_of_tensor(A.to_sparse_coo()), is_converted=True)


def _of_scipy_or_cupy(A: Any) -> Entries:
    if A.format == "coo":
        return Entries("coo", A.shape, A.row, A.col, A.data)
    if A.format == "csc":
        return Entries("coo", A.shape, A.indices, _expanded(A.indptr, len(A.indices)), A.data)
    if A.format == "bsr" and A.blocksize[0] == A.blocksize[1]:
        return Entries("bsr", A.shape, A.indptr, A.indices, A.data, A.blocksize[0])
    if A.format == "bsr":
        return _of_scipy_or_cupy(A.tocoo(copy=False))
    rows = A.tocsr()
    return Entries("csr", A.shape, rows.indptr, rows.indices, rows.data, is_converted=A.format != "csr")


def entries_of(A: Any) -> Entries:
    if isinstance(A, Entries):
        return A
    if not is_sparse(A):
        A = native(A)
    if A.ndim != 2:
        raise InputError(f"a matrix has two dimensions, and this has the shape {tuple(A.shape)}")
    if is_tensor(A):
        entries = _of_tensor(A.detach() if is_sparse(A) else A.to_sparse())
    elif is_sparse(A):
        entries = _of_scipy_or_cupy(A)
    elif isinstance(A, np.ndarray):
        entries = _of_scipy_or_cupy(scipy.sparse.csr_matrix(A))
    else:
        rows, columns = A.nonzero()
        entries = Entries("coo", A.shape, rows, columns, A[rows, columns])
    entries.is_converted |= not is_sparse(A)
    entries.first, entries.columns = as_indices(entries.first), as_indices(entries.columns)
    return entries


def may_reorder_itself(A: Any) -> bool:
    """SciPy and CuPy sort a matrix's entries in place, whenever one of their functions needs that."""
    return getattr(A, "format", "") in ("csr", "csc", "bsr", "coo") and not A.has_canonical_format
