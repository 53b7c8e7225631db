"""Files in the formats of the `krait` command. Complex numbers are read as complex128, and others as float64."""

import os
from typing import TypeAlias

import numpy as np
import scipy.sparse

from krait._arrays import Array, on_host, scalar_for
from krait._context import Context, context_for
from krait._operators import Matrix, Space
from krait._sparse import Sparse, entries_of

Path: TypeAlias = str | os.PathLike[str]


def _context() -> Context:
    return context_for("-backend cpu")


def _space_of(path: Path) -> Space:
    rows, columns, is_complex = _context().core.file_contents(os.fspath(path))
    return Space.of(_context(), "complex128" if is_complex else "float64", (rows, columns))


def read_system(path: Path) -> tuple[Sparse, Array | None]:
    """Returns a file's matrix as a SciPy CSR array, and its right-hand side if it has one."""
    with _context():
        space = _space_of(path)
        values, columns, offsets, b = space.core.read_system(_context().core, os.fspath(path))
    if max(len(values), *space.shape) <= np.iinfo(np.int32).max:
        columns, offsets = columns.astype(np.int32), offsets.astype(np.int32)
    return scipy.sparse.csr_array((values, columns, offsets), shape=space.shape), b


def read_matrix(path: Path) -> Sparse:
    """Reads Matrix Market, PETSc binary or Harwell-Boeing, also compressed or in an archive, as a SciPy CSR array."""
    return read_system(path)[0]


def read_vector(path: Path) -> Array:
    """Reads a vector, or several as the columns of an array."""
    with _context():
        space = _space_of(path)
        columns = space.core.read_vectors(space.columns if space.shape[0] == 1 else space.rows, os.fspath(path))
    return columns[0] if len(columns) == 1 else np.column_stack(columns)


def write_matrix(path: Path, A: Sparse) -> None:
    """Writes PETSc binary if the name ends in .petsc, and otherwise Matrix Market. A further .gz compresses it."""
    entries = entries_of(A)
    entries.first, entries.columns, entries.values = map(on_host, (entries.first, entries.columns, entries.values))
    with _context():
        space = Space.of(_context(), scalar_for(entries.values.dtype), entries.shape, entries.block_size)
        Matrix(space, None, entries).core.write(os.fspath(path))


def write_vector(path: Path, x: Array) -> None:
    """Writes a vector, or an array's columns, in the formats of `write_matrix`."""
    x = on_host(x)
    with _context():
        space = Space.of(_context(), scalar_for(x.dtype), (len(x), len(x)))
        space.core.write_vectors(space.rows, space.vectors(x), os.fspath(path))
