"""The Python package of release 1.1, by the names and keywords that its manual shows."""

import krait
import numpy as np
import pytest
import scipy.sparse
import scipy.sparse.linalg

A = scipy.sparse.csr_matrix([[2.0, 1, -1], [1, 2, -1], [-1, -1, 2]])
b = A @ np.ones(3)
G = scipy.sparse.csr_matrix([[-1, 1, 0], [0, -1, 1], [-1, 0, 1]])


@pytest.mark.parametrize(
    "keywords",
    [
        {"options": "-ksp_type cg", "pc_type": "gamg", "backend": "cpu", "atol": 0, "maxiter": 9, "x0": b},
        {"block_size": 3, "near_null_space": np.eye(3), "dtype": np.float64, "comm": None, "null_space": None},
        {"gradient": G, "coordinates": np.array([[0, 0], [1, 0], [0, 1]])},
        {"fields": {"u": [0, 1], "p": slice(2, 3)}, "pc_type": "fieldsplit"},
        {"fields": np.array([0, 0, 1]), "pmat": 2 * A, "callback": lambda iteration, norm: None},
        {"M": scipy.sparse.linalg.aslinearoperator(A)},
    ],
)
def test_solve(keywords):
    assert np.allclose(krait.solve(A=A, b=b, rtol=1e-10, **keywords), 1)


@pytest.mark.parametrize("null_space", ["constant", np.ones((3, 1))])
def test_null_space(null_space):
    laplacian, x = G.T @ G, np.array([1.0, -2, 1])
    assert np.allclose(krait.solve(laplacian, laplacian @ x, null_space=null_space, rtol=1e-10), x)


def test_whole_matrix_and_transpose():
    solver = krait.Solver(A, rtol=1e-10)
    upper = scipy.sparse.triu(A, format="csr")
    solver.update(upper)
    assert np.allclose(solver.solve(upper.T @ np.ones(3), trans="T").x, 1)


def test_communicator():
    mpi = pytest.importorskip("mpi4py.MPI")
    assert np.allclose(krait.solve(A, b, comm=mpi.COMM_SELF, rtol=1e-10), 1)


def test_solver():
    solver = krait.Solver(A=A, options="-ksp_rtol 1e-3", pmat=A)
    solver.set_options("-ksp_max_it 50", rtol=1e-10)
    solver.update(A=2 * A.data, pmat=2 * A)
    result = solver.solve(b=np.column_stack([b, b]), x0=np.zeros((3, 2)), trans="H")
    assert isinstance(result, krait.Result) and result.converged and np.allclose(result.x, 0.5)
    assert len(result.columns[0].residuals) == result.iterations + 1 and result.relative_residual < 1e-9
    assert result.reason.startswith("CONVERGED") and result.explanation == "" and "-ksp_type" in result.options
    assert "KSP" in solver.view() and callable(result.plot) and krait.__version__
    krait.release_memory()


def test_preconditioner():
    assert np.allclose(krait.preconditioner(A=A, pc_type="lu", options="", block_size=1) @ b, 1)


def test_errors():
    assert issubclass(krait.InputError, ValueError) and issubclass(krait.OutOfMemoryError, MemoryError)
    with pytest.raises(krait.ConvergenceError) as caught:
        krait.solve(A, b, maxiter=0)
    assert isinstance(caught.value, krait.Error) and not caught.value.result.converged


def test_files(tmp_path):
    krait.write_matrix(path=tmp_path / "A.mtx", A=A)
    krait.write_vector(path=tmp_path / "b.mtx", x=b)
    matrix, rhs = krait.read_system(path=tmp_path / "A.mtx")
    assert rhs is None and (matrix != krait.read_matrix(path=tmp_path / "A.mtx")).nnz == 0
    assert np.array_equal(krait.read_vector(path=tmp_path / "b.mtx"), b)


def test_torch():
    torch = pytest.importorskip("torch")
    import krait.torch

    values = torch.tensor(A.data, requires_grad=True)
    krait.torch.solve(A=A, b=torch.tensor(b), options="", values=values, rtol=1e-10).sum().backward()
    assert np.isclose(float(values.grad @ values.detach()), -3)
