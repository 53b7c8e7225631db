import pickle
import runpy
from pathlib import Path

import krait
import numpy as np
import pytest
import scipy.sparse
import scipy.sparse.linalg
from conftest import error, grid

EXACT = np.random.default_rng(1).uniform(1, 2, 400)


def test_a_result_tells_of_the_solve():
    A, norms = grid(20), []
    solver = krait.Solver(
        A, "-ksp_type cg -backend cpu", pc_type="jacobi", rtol=1e-9, callback=lambda _, norm: norms.append(norm)
    )
    result = solver.solve(A @ EXACT)
    assert result.converged and result.residuals.tolist() == norms and len(norms) == result.iterations + 1
    assert f"Converged after {result.iterations} iterations" in repr(result) and "-pc_type jacobi" in repr(result)
    assert "Back end: cpu" in solver.view()
    assert solver.solve(A @ EXACT, x0=result.x).iterations == 0
    solver.set_options(maxiter=2)
    assert solver.solve(A @ EXACT).reason == "DIVERGED_ITS"


def test_a_result_plots_its_history():
    pytest.importorskip("matplotlib").use("agg")
    result = krait.Solver(grid(20)).solve(EXACT)
    assert np.array_equal(result.plot().lines[-1].get_ydata(), result.residuals)


def test_a_failure_raises_with_the_explanation():
    with pytest.raises(krait.ConvergenceError, match="right-hand side") as caught:
        krait.solve(grid(20), EXACT * np.nan)
    assert not pickle.loads(pickle.dumps(caught.value)).result.converged


@pytest.mark.parametrize("count", [0, 1, 3])
def test_several_right_hand_sides(library, count):
    A, exact = grid(20, 1), np.outer(EXACT, np.arange(1, count + 1))
    result = krait.Solver(library.sparse(A), rtol=1e-10).solve(library.dense(A @ exact))
    assert result.converged and len(result.columns) == count
    assert result.x.shape == exact.shape and np.allclose(library.host(result.x), exact)


@pytest.mark.parametrize("trans", ["T", "H"])
def test_transposed_solves(library, trans):
    A = grid(20, 1) + 0.3j * scipy.sparse.eye(400, k=1)
    b = (A.T if trans == "T" else A.T.conj()) @ EXACT
    assert (
        error(library.host(krait.Solver(library.sparse(A), rtol=1e-11).solve(library.dense(b), trans=trans).x), EXACT)
        < 1e-8
    )


def test_least_squares():
    A = scipy.sparse.vstack([grid(20), scipy.sparse.eye(400)])
    assert error(krait.solve(A, A @ EXACT, ksp_type="lsqr", rtol=1e-11), EXACT) < 1e-7


def test_a_null_space_is_kept_out_of_x():
    A = grid(20)
    A = A - scipy.sparse.diags(A @ np.ones(400))
    for space in ("constant", np.ones((400, 1))):
        assert np.allclose(krait.solve(A, A @ EXACT, null_space=space, rtol=1e-11), EXACT - EXACT.mean())


@pytest.mark.parametrize(
    ("fields", "name"), [({"u": slice(400), "p": np.arange(400, 800)}, "p"), (np.repeat([5, 7], 400), "1")]
)
def test_fields_take_options_of_their_own(fields, name):
    A = scipy.sparse.block_diag([scipy.sparse.eye(400), grid(20, 1)])
    solver = krait.Solver(A, f"-pc_type fieldsplit -fieldsplit_{name}_pc_type lu", fields=fields)
    assert solver.solve(np.ones(800)).iterations == 1


def test_the_discrete_gradient_selects_ams():
    G, A = (
        scipy.sparse.csr_matrix([[-1, 1, 0], [0, -1, 1], [-1, 0, 1]]),
        np.array([[2, 1, -1], [1, 2, -1], [-1, -1, 2]]),
    )
    result = krait.Solver(A, gradient=G, coordinates=[[0, 0], [1, 0], [0, 1]], rtol=1e-10).solve(A.sum(1))
    assert "ams" in result.options and np.allclose(result.x, 1)


@pytest.mark.parametrize("module", ["scipy", "cupyx.scipy"])
def test_matrix_free_operators_and_preconditioners(module):
    sparse, linalg = pytest.importorskip(f"{module}.sparse"), pytest.importorskip(f"{module}.sparse.linalg")
    array = np.array if module == "scipy" else pytest.importorskip("cupy").array
    A, exact = sparse.csr_matrix(grid(20)), array(EXACT)
    operator, M = linalg.aslinearoperator(A), krait.preconditioner(A, "gamg")
    for keywords in ({"pmat": A}, {"M": M}):
        result = krait.Solver(operator, rtol=1e-10, **keywords).solve(A @ exact)
        assert result.iterations < 20 and error(result.x, exact) < 1e-8
    steps = []
    x, status = linalg.cg(A, A @ exact, M=M, atol=0, callback=steps.append)
    assert status == 0 and len(steps) < 12 and error(x, exact) < 1e-3


def test_a_preconditioner_has_an_adjoint():
    A = grid(20, 1) * (1 + 1j)
    assert np.allclose(krait.preconditioner(A, "lu").H @ (A.T.conj() @ EXACT), EXACT)


@pytest.mark.parametrize("name", ["A.mtx", "A.petsc.gz"])
def test_files_read_back(tmp_path, name):
    A, path = (grid(5, 1) * 1j)[:20], tmp_path / name
    krait.write_matrix(path, A)
    assert (krait.read_matrix(path) != A).nnz == 0
    for x in (EXACT, EXACT.reshape(100, 4)):
        krait.write_vector(path, x)
        assert np.array_equal(krait.read_vector(path), x)


@pytest.mark.parametrize(("name", "needs"), [("bracket", "skfem"), ("conductivity", "torch")])
def test_examples_meet_their_own_checks(name, needs, capsys):
    pytest.importorskip(needs)
    runpy.run_path(str(Path(__file__).parents[2] / "examples" / f"{name}.py"), run_name="__main__")
    assert "error" in capsys.readouterr().out
