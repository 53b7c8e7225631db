"""The library's matrices and operators, made from the user's."""

import weakref
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from types import SimpleNamespace
from typing import Any

import numpy as np

from krait import _core
from krait._arrays import Array, as_indices, columns_of, contiguous, flat, lend, native, on_host
from krait._context import Context, Value, agree, of_all_ranks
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
    block_size: int = 1  # Of both layouts, or else 1.
    functions: list[Callable[..., None]] = field(default_factory=list)

    @staticmethod
    def of(context: Context, dtype: str, shape: tuple[int, int], block_size: int = 1) -> "Space":
        """On several ranks, the shape is that of a rank's rows."""
        rows = context.core.layout(shape[0], block_size)
        if rows.size == shape[1]:
            return Space(context, dtype, rows, rows, (shape[0], shape[0]), block_size)
        ranks, rank = (context.comm.size, context.comm.rank) if context.comm else (1, 0)
        own = shape[1] // ranks + (rank < shape[1] % ranks)
        return Space(context, dtype, rows, context.core.layout(own, 1), (shape[0], own))

    @property
    def core(self) -> Any:
        return getattr(_core, self.dtype)

    def agree(self, work: Callable[[], Value]) -> Value:
        return agree(self.context.comm, work)

    def guarded(self, function: Callable[..., object]) -> Callable[..., None]:
        """For the library to call, while this space lives.

        The library turns an exception into text, so the context keeps it to raise again. It gets a weak reference,
        because Python could not collect a cycle that passes through it.
        """
        context = self.context

        def call(*arguments: object) -> None:
            try:
                function(*arguments)
            except BaseException as failure:
                context.failure = failure
                raise

        self.functions.append(call)
        return weakref.proxy(call)  # type: ignore[no-any-return, unused-ignore]

    def flat(self, values: Array) -> Array:
        return lend(self.context, flat(values, self.dtype))[0]

    def vectors(self, columns: Array) -> list[Array]:
        return lend(self.context, *columns_of(native(columns), self.dtype))


class Matrix:
    """The library's copy of a sparse matrix. One that `is_constant` takes no update, and may borrow A's arrays."""

    def __init__(self, space: Space, A: Sparse, entries: Entries | None = None, is_constant: bool = False) -> None:
        self.space = space
        self._shape = (space.shape[0], space.columns.size)
        fitted = space.agree(lambda: self._fitted(entries or entries_of(A)))
        if is_constant and of_all_ranks(space.context.comm, fitted.form) == {"csr"}:
            self._borrowed = fitted.first, fitted.columns, fitted.values
            self.core = space.core.Matrix.borrow_csr(space.rows, space.columns, *lend(space.context, *self._borrowed))
        else:
            self.core = space.core.Matrix(space.rows, space.columns)
            self._take(None if is_constant else A, fitted)

    def _fitted(self, entries: Entries) -> Entries:
        if entries.shape != self._shape:
            raise InputError(f"a matrix has the shape {entries.shape}, where {self._shape} is needed")
        values = flat(entries.values, self.space.dtype)
        return entries if values is entries.values else replace(entries, values=values)

    def _take(self, A: Sparse, entries: Entries, remembers: bool = False) -> None:
        space, taken = self.space, entries
        fits = entries.block_size in (1, space.block_size)
        if of_all_ranks(space.context.comm, (entries.form, fits)) != {(entries.form, True)}:
            taken = entries.as_coo()
        first = taken.first
        if taken.form == "coo" and space.rows.first > 0:
            first = contiguous(first, "int64") + space.rows.first
        getattr(self.core, f"set_{taken.form}")(*lend(space.context, first, taken.columns, taken.values))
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
        if len(of_all_ranks(comm, A is None)) > 1:
            raise InputError("some ranks have given a matrix, and others values")
        if A is None:
            self.core.set_values(given)
        elif all(of_all_ranks(comm, self._has_pattern(given))):
            self._is_converted = given.is_converted
            self._unsorted = A if may_reorder_itself(A) else None
            self.core.set_values(*lend(self.space.context, given.values))
        else:
            self._take(A, given, remembers=True)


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

    return space.core.Operator.from_function(space.rows, on_gpu, space.guarded(multiply))


def _listed(rows: Array | slice, count: int) -> Array:
    listed = np.arange(count)[rows] if isinstance(rows, slice) else on_host(rows)
    return np.flatnonzero(listed) if listed.dtype == bool else as_indices(listed)


def _labels(fields: Array, count: int) -> Array:
    labels = on_host(fields)
    if labels.shape != (count,):
        raise InputError(f"fields need a label for each of the {count} rows, and have the shape {labels.shape}")
    return labels


@dataclass(slots=True)
class Hints:
    """What a solver may know about a matrix beyond its entries; see `Solver`."""

    block_size: int | None = None
    coordinates: Array = None
    null_space: Array = None
    near_null_space: Array = None
    fields: Mapping[str, Array] | Array = None
    gradient: Sparse = None

    def block_size_for(self, rows: int, stored: int, comm: Any = None) -> int:
        """A rank with no rows cannot tell how many unknowns a node has, so it follows the others."""
        per_node = agree(comm, lambda: self._unknowns_per_node(rows))
        found = of_all_ranks(comm, (per_node, stored))
        per_node, stored = max(size for size, _ in found), min(size for _, size in found)
        return self.block_size or (per_node if per_node > 1 else stored)

    def _unknowns_per_node(self, rows: int) -> int:
        if self.coordinates is None or self.gradient is not None:
            return 1
        shape = tuple(native(self.coordinates).shape)
        if len(shape) != 2 or rows not in (shape[0], shape[0] * shape[1]):
            raise InputError(f"coordinates need a row for each node of the {rows} unknowns, and have the shape {shape}")
        return 1 if rows == shape[0] else int(shape[1])

    def give_to_operator(self, core: Any, space: Space) -> None:
        if self.null_space is not None:
            core.set_null_space(space.agree(lambda: space.vectors(self._null_vectors(space))))
        if self.near_null_space is not None:
            core.set_near_null_space(space.agree(lambda: space.vectors(self.near_null_space)))

    def _null_vectors(self, space: Space) -> Array:
        if not isinstance(self.null_space, str):
            return self.null_space
        if self.null_space != "constant":
            raise InputError(f"a null space is an array or 'constant', not {self.null_space!r}")
        return np.ones(space.shape[1])

    def give_to_matrix(self, matrix: Matrix) -> None:
        space = matrix.space
        if self.gradient is not None and self.coordinates is None:
            raise InputError("the discrete gradient needs the coordinates of its nodes")
        if self.coordinates is not None:
            nodes, points = space.agree(lambda: (len(self.coordinates), space.flat(self.coordinates)))
            if self.gradient is not None:
                of_nodes = space.context.core.layout(nodes, 1)
                to_edges = Space(space.context, space.dtype, space.rows, of_nodes, (space.shape[0], nodes))
                matrix.core.set_discrete_gradient(Matrix(to_edges, self.gradient).core, points)
            elif any(of_all_ranks(space.context.comm, nodes != space.shape[0])):
                matrix.core.set_coordinates(points)
        if self.fields is not None:
            matrix.core.set_fields([(name, rows + space.rows.first, 1) for name, rows in self._rows_of_fields(space)])
        self.give_to_operator(matrix.core, space)

    def _rows_of_fields(self, space: Space) -> list[tuple[str, Array]]:
        fields, count = self.fields, space.shape[0]
        if isinstance(fields, Mapping):
            return space.agree(lambda: [(str(name), _listed(rows, count)) for name, rows in fields.items()])
        labels = space.agree(lambda: _labels(fields, count))
        found = frozenset().union(*of_all_ranks(space.context.comm, frozenset(np.unique(labels).tolist())))
        return [(str(number), np.flatnonzero(labels == label)) for number, label in enumerate(sorted(found))]
