"""The library's matrices and operators, made from the user's."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from types import SimpleNamespace
from typing import Any

import numpy as np

from krait import _core
from krait._arrays import Array, as_indices, columns_of, contiguous, lend, native, on_host
from krait._context import Context, agree
from krait._errors import InputError
from krait._sparse import Entries, Sparse, entries_of, is_sparse, may_reorder_itself


@dataclass(slots=True)
class Space:
    """Where an operator lives: its context, scalar type and layouts."""

    context: Context
    dtype: str
    rows: _core.Layout
    columns: _core.Layout
    shape: tuple[int, int]  # This rank's share.

    @staticmethod
    def of(context: Context, dtype: str, shape: tuple[int, int], block_size: int = 1) -> "Space":
        """On several ranks, the shape is that of a rank's rows."""
        rows = context.core.layout(shape[0], block_size)
        if rows.size == shape[1]:
            return Space(context, dtype, rows, rows, (shape[0], shape[0]))
        ranks, rank = (context.comm.size, context.comm.rank) if context.comm else (1, 0)
        own = shape[1] // ranks + (rank < shape[1] % ranks)
        return Space(context, dtype, rows, context.core.layout(own, 1), (shape[0], own))

    @property
    def core(self) -> Any:
        return getattr(_core, self.dtype)

    def flat(self, values: Array) -> Array:
        return lend(contiguous(native(values).reshape(-1), self.dtype), self.context)

    def vectors(self, columns: Array) -> list[Array]:
        return [lend(column, self.context) for column in columns_of(native(columns), self.dtype)]


class Matrix:
    """The library's copy of a sparse matrix."""

    def __init__(self, space: Space, A: Sparse, entries: Entries) -> None:
        self.space = space
        self.core = space.core.Matrix(space.rows, space.columns)
        self._shape = (space.shape[0], space.columns.size)
        self._take(A, agree(space.context.comm, lambda: self._fitted(entries)))

    def _fitted(self, entries: Entries) -> Entries:
        if entries.shape != self._shape:
            raise InputError(f"a matrix has the shape {entries.shape}, where {self._shape} is needed")
        return replace(entries, values=contiguous(native(entries.values).reshape(-1), self.space.dtype))

    def _take(self, A: Sparse, entries: Entries, remembers: bool = False) -> None:
        first = entries.first
        if entries.form == "coo" and self.space.rows.first > 0:
            first = contiguous(first, "int64") + self.space.rows.first
        context = self.space.context
        arrays = (lend(array, context) for array in (first, entries.columns, entries.values))
        getattr(self.core, f"set_{entries.form}")(*arrays)
        self._is_converted = entries.is_converted
        self._unsorted = A if may_reorder_itself(A) else None
        self._pattern: Entries | None = None
        if remembers or self._unsorted is not None:
            self._pattern = replace(entries, first=entries.first + 0, columns=entries.columns + 0, values=None)

    def _has_pattern(self, entries: Entries) -> bool:
        return self._pattern is not None and entries.has_pattern_of(self._pattern)

    def _checked(self, new: Any) -> tuple[Sparse, Entries] | tuple[None, Array]:
        """Returns a matrix with its entries, or values alone."""
        if is_sparse(new) or tuple(getattr(new, "shape", ())) == self._shape:
            return new, self._fitted(entries_of(new))
        if self._is_converted:
            raise InputError("values alone can update only a CSR, CSC, COO or BSR matrix; give the whole matrix")
        if self._unsorted is not None and not self._has_pattern(entries_of(self._unsorted)):
            if new is self._unsorted.data and not self.space.context.comm:
                return self._checked(self._unsorted)
            raise InputError("the matrix has since been sorted, so the values' order is unclear; give the whole matrix")
        return None, self.space.flat(new)

    def update(self, new: Any) -> None:
        comm = self.space.context.comm
        A, given = agree(comm, lambda: self._checked(new))
        if comm and len(set(comm.allgather(A is None))) > 1:
            raise InputError("some ranks have given a matrix, and others values")
        if A is None:
            self.core.set_values(given)
        elif all(comm.allgather(self._has_pattern(given))) if comm else self._has_pattern(given):
            self._is_converted = given.is_converted
            self._unsorted = A if may_reorder_itself(A) else None
            self.core.set_values(lend(given.values, self.space.context))
        else:
            self._take(A, given, remembers=True)


def guarded(context: Context, function: Callable[..., object]) -> Callable[..., None]:
    """The library turns an exception into text, so the context keeps it to raise again."""

    def call(*arguments: object) -> None:
        try:
            function(*arguments)
        except BaseException as failure:
            context.failure = failure
            raise

    return call


def is_for_gpu(function: Any) -> bool:
    return any(kind.__module__.startswith("cupy") for kind in type(function).__mro__)


def function_operator(space: Space, function: Any) -> Any:
    """CuPy's LinearOperator gets its arrays on the GPU, and any other function on the host."""
    apply, on_gpu, dtype, size = (
        getattr(function, "matvec", function),
        is_for_gpu(function),
        space.dtype,
        space.shape[0],
    )
    library: Any = __import__("cupy") if on_gpu else np

    def view(address: int) -> Array:
        interface = {"shape": (size,), "typestr": np.dtype(dtype).str, "data": (address, False), "version": 3}
        return library.asarray(
            SimpleNamespace(**{"__cuda_array_interface__" if on_gpu else "__array_interface__": interface})
        )

    def multiply(x: int, y: int) -> None:
        product = native(apply(view(x).copy())).reshape(-1)
        if len(product) != size:
            raise InputError(f"an operator returned {len(product)} entries for a vector of {size}")
        view(y)[:] = contiguous(product, dtype)
        if on_gpu:
            library.cuda.get_current_stream().synchronize()

    return space.core.Operator.from_function(space.rows, on_gpu, guarded(space.context, multiply))


def _listed(rows: Array) -> Array:
    return np.flatnonzero(rows) if rows.dtype == bool else as_indices(rows)


@dataclass(slots=True)
class Hints:
    """What a solver may know about a matrix beyond its entries; see `Solver`."""

    block_size: int | None = None
    coordinates: Array = None
    null_space: Array = None
    near_null_space: Array = None
    fields: Mapping[str, Array] | Array = None
    gradient: Sparse = None

    def block_size_for(self, rows: int, stored: int) -> int:
        if self.coordinates is None or self.gradient is not None:
            return self.block_size or stored
        shape = tuple(native(self.coordinates).shape)
        if len(shape) != 2 or rows not in (shape[0], shape[0] * shape[1]):
            raise InputError(f"coordinates need a row for each node of the {rows} unknowns, and have the shape {shape}")
        return self.block_size or (stored if rows == shape[0] else int(shape[1]))

    def give_to_operator(self, core: Any, space: Space) -> None:
        if isinstance(self.null_space, str) and self.null_space != "constant":
            raise InputError(f"a null space is an array or 'constant', not {self.null_space!r}")
        if self.null_space is not None:
            core.set_null_space(
                space.vectors(np.ones(space.shape[1]) if isinstance(self.null_space, str) else self.null_space)
            )
        if self.near_null_space is not None:
            core.set_near_null_space(space.vectors(self.near_null_space))

    def give_to_matrix(self, matrix: Matrix) -> None:
        space = matrix.space
        if self.gradient is not None:
            if self.coordinates is None:
                raise InputError("the discrete gradient needs the coordinates of its nodes")
            entries, nodes = entries_of(self.gradient), len(self.coordinates)
            of_nodes = replace(space, columns=space.context.core.layout(nodes, 1), shape=(space.shape[0], nodes))
            matrix.core.set_discrete_gradient(
                Matrix(of_nodes, self.gradient, entries).core, space.flat(self.coordinates)
            )
        elif self.coordinates is not None and len(self.coordinates) != space.shape[0]:
            matrix.core.set_coordinates(space.flat(self.coordinates))
        if self.fields is not None:
            matrix.core.set_fields([(name, rows + space.rows.first, 1) for name, rows in self._rows_of_fields(space)])
        self.give_to_operator(matrix.core, space)

    def _rows_of_fields(self, space: Space) -> list[tuple[str, Array]]:
        if isinstance(self.fields, Mapping):
            own = range(space.shape[0])
            return [
                (str(name), np.array(own[rows]) if isinstance(rows, slice) else _listed(on_host(rows)))
                for name, rows in self.fields.items()
            ]
        labels = on_host(self.fields)
        if labels.shape != space.shape[:1]:
            raise InputError(
                f"fields need a label for each of the {space.shape[0]} rows, and have the shape {labels.shape}"
            )
        found = set(np.unique(labels).tolist())
        if space.context.comm:
            found = found.union(*space.context.comm.allgather(found))
        return [(str(number), np.flatnonzero(labels == label)) for number, label in enumerate(sorted(found))]
