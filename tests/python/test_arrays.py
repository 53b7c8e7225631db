"""Every kind of input gives the right answer, and is left as it was."""

import krait
import numpy as np
import pytest
import scipy.sparse
from conftest import error, grid

EXACT = np.random.default_rng(1).uniform(1, 2, 144)


@pytest.mark.parametrize("dtype", ["float32", "float64", "complex64", "complex128"])
@pytest.mark.parametrize("form", ["csr", "csc", "coo"])
def test_x_is_of_the_kind_of_b(library, form, dtype):
    A = grid(12, 1, dtype) * (1 + 0.5j if "complex" in dtype else 1)
    A = A.astype(dtype)
    b = library.dense((A @ EXACT).astype(dtype))
    x = krait.solve(library.sparse(A, form), b, rtol=1e-6)
    assert type(x) is type(b) and x.dtype == b.dtype and getattr(x, "device", 0) == getattr(b, "device", 0)
    assert error(library.host(x), EXACT) < 1e-3


@pytest.mark.parametrize("kind", ["matrix", "array"])
@pytest.mark.parametrize("form", ["csr", "csc", "coo", "bsr", "dia", "lil", "dok"])
def test_every_format_of_scipy(form, kind):
    A = getattr(scipy.sparse, f"{form}_{kind}")(grid(12, 1).tobsr((2, 2)) if form == "bsr" else grid(12, 1))
    assert error(krait.solve(A, grid(12, 1) @ EXACT, rtol=1e-10), EXACT) < 1e-8


def test_dense_matrices_and_lists(library):
    assert (
        error(
            library.host(krait.solve(library.dense(np.array([[2.0, 1], [0, 4]])), library.dense(np.array([3, 4])))),
            np.ones(2),
        )
        < 1e-5
    )
    assert error(krait.solve([[2, 1], [0, 4]], [3, 4]), np.ones(2)) < 1e-5


@pytest.mark.parametrize("index", ["int32", "int64"])
def test_unsorted_repeated_strided_read_only_integers(index):
    A = scipy.sparse.csr_matrix((2, 2), dtype=int)
    A.data, A.indices, A.indptr = (
        np.array([1, 0, 1, 0, 1, 0, 4, 0])[::2],
        np.array([1, 0, 0, 1], index),
        np.array([0, 3, 4], index),
    )
    b = np.array([3, 9, 4, 9], ">i4")[::2]
    arrays = [A.data, A.indices, A.indptr, b]
    before = [array.copy() for array in arrays]
    for array in arrays:
        array.flags.writeable = False
    assert error(krait.solve(A, b, rtol=1e-10), np.ones(2)) < 1e-9
    assert all(np.array_equal(now, then) for now, then in zip([A.data, A.indices, A.indptr, b], before, strict=True))


def test_a_solver_has_its_own_copy_of_the_matrix():
    A = grid(12)
    b, solver = A @ EXACT, krait.Solver(A, rtol=1e-10)
    A.data[:], A.indices[:] = np.nan, 0
    assert error(solver.solve(b).x, EXACT) < 1e-8


def test_a_converted_matrix_lives_as_long_as_the_solve_reads_it(library):
    A = grid(12, dtype="float32")
    litter = []

    def reuse_freed_memory(*_):
        litter.append(library.dense(np.full(A.nnz, np.nan)))

    b = library.dense(A.astype(float) @ EXACT)
    x = krait.solve(library.sparse(A), b, "-ksp_type cg -pc_type none", rtol=1e-10, callback=reuse_freed_memory)
    assert litter
    assert error(library.host(x), EXACT) < 1e-8


def test_mixed_types_lose_nothing(library):
    A = grid(12, 1, "float32")
    exact = EXACT * (1 - 2j)
    x = krait.solve(library.sparse(A), library.dense(A.astype(float) @ exact), rtol=1e-12)
    assert error(library.host(x), exact) < 1e-10


def test_the_matrix_and_the_vectors_may_be_of_different_libraries(library):
    A = grid(12)
    assert error(krait.solve(library.sparse(A), A @ EXACT, rtol=1e-10), EXACT) < 1e-8
    assert error(library.host(krait.solve(A, library.dense(A @ EXACT), x0=EXACT + 1, rtol=1e-10)), EXACT) < 1e-8


def test_any_array_with_dlpack():
    class Foreign:
        def __init__(self, array):
            self.array, self.__dlpack__, self.__dlpack_device__ = array, array.__dlpack__, array.__dlpack_device__

        def __array_namespace__(self):
            return Foreign

        from_dlpack = staticmethod(lambda array: Foreign(array))

    Foreign.__dlpack__ = lambda self, **options: self.array.__dlpack__(**options)
    assert error(krait.solve(grid(12), Foreign(grid(12) @ EXACT), rtol=1e-10).array, EXACT) < 1e-8


@pytest.mark.parametrize("form", ["csr", "csc", "coo"])
def test_new_values_and_a_new_pattern(library, form):
    A = grid(12, 1)
    solver = krait.Solver(library.sparse(A, form), rtol=1e-10)
    B = A.copy()
    B.data *= np.linspace(1, 1.02, B.nnz)
    values = library.sparse(B, form)
    values = (
        values.data if not library.name.startswith("torch") else values._values() if form == "coo" else values.values()
    )
    for new, now in [
        (values, B),
        (library.sparse(2 * A, form), 2 * A),
        (library.sparse(3 * A, form), 3 * A),
        (A @ A, A @ A),
    ]:
        solver.update(new)
        assert error(solver.solve(now @ EXACT).x, EXACT) < 1e-6


def test_new_values_after_scipy_has_sorted_the_matrix():
    A = grid(12, 1) @ grid(12)
    assert not A.has_canonical_format
    solver = krait.Solver(A, rtol=1e-12)
    saved = A.data.copy()
    A.sort_indices()
    with pytest.raises(krait.InputError, match="sorted"):
        solver.update(saved)
    solver.update(A.data)
    assert error(solver.solve(A @ EXACT).x, EXACT) < 1e-7


def test_blocks_need_not_be_those_of_the_solver():
    A = grid(12, 1)
    blocks = A.tobsr((2, 2))
    for solver in (krait.Solver(blocks, block_size=3, rtol=1e-12), krait.Solver(A, pmat=blocks, rtol=1e-12)):
        assert error(solver.solve(A @ EXACT).x, EXACT) < 1e-7
        solver.update(2 * blocks)
        solver.update(3 * blocks.data)
        assert error(solver.solve(3 * A @ EXACT).x, EXACT) < 1e-7
    tall = scipy.sparse.vstack([A, A]).tobsr((2, 2))
    assert error(krait.solve(tall, tall @ EXACT, ksp_type="lsqr", rtol=1e-12), EXACT) < 1e-7


def test_new_values_for_oblong_blocks_and_for_diagonals():
    A = grid(12, 1).tobsr((2, 3))
    solver = krait.Solver(A, rtol=1e-12)
    solver.update(2 * A.data)
    assert error(solver.solve(2 * A @ EXACT).x, EXACT) < 1e-7
    with pytest.raises(krait.InputError, match="whole matrix"):
        krait.Solver(grid(12).todia()).update(grid(12).data)


def test_work_that_is_queued_on_another_stream_comes_first():
    cupy = pytest.importorskip("cupy")
    A = grid(12)
    solver = krait.Solver(A, rtol=1e-10)
    spin = cupy.RawKernel(
        'extern "C" __global__ void spin() { for (auto t = clock64(); clock64() - t < 3e8;); }', "spin"
    )
    load, b = cupy.array(A @ EXACT), cupy.zeros(144)
    cupy.cuda.Device().synchronize()
    with cupy.cuda.Stream(non_blocking=True):
        spin((1,), (1,), ())
        b += load
        assert error(solver.solve(b).x.get(), EXACT) < 1e-8
        on_card = pytest.importorskip("cupyx.scipy.sparse").csr_matrix(A / 2)
        krait.solve(on_card, load)
        spin((1,), (1,), ())
        on_card.data += on_card.data
        assert error(krait.solve(on_card, load, rtol=1e-10).get(), EXACT) < 1e-8


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: krait.solve(grid(3), np.ones(8)), "8 entries"),
        (lambda: krait.solve(grid(3), np.ones((9, 1, 1))), "shape"),
        (lambda: krait.solve(grid(3), np.array(["a"] * 9)), "not numbers"),
        (lambda: krait.solve(grid(3), np.ones(9), x0=np.ones(3)), "x0 has the shape"),
        (lambda: krait.solve(grid(3)[:4], np.ones(4)), "square"),
        (lambda: krait.solve(grid(3), np.ones(9), ksp_rotl=1), "ksp_rtol"),
        (lambda: krait.solve(grid(3), np.ones(9), "-pc_type hypre"), "gamg"),
        (lambda: krait.Solver(grid(3)).update(np.ones(2)), "2 values"),
        (lambda: krait.Solver(grid(3)).update(grid(3).data * 1j), "complex"),
        (lambda: krait.Solver(grid(3), coordinates=np.ones((4, 3))), "coordinates"),
        (lambda: krait.read_matrix("no such file"), "no such file"),
    ],
)
def test_bad_input_is_named(call, words):
    with pytest.raises(ValueError, match=words):
        call()
