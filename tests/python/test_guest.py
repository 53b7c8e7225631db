"""Krait in a process that has threads, signals, streams and workers of its own."""

import gc
import multiprocessing
import os
import signal
import subprocess
import sys
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import krait
import numpy as np
import pytest
import scipy.sparse.linalg
from conftest import error, grid

ENDLESS = {"ksp_type": "richardson", "pc_type": "none", "ksp_richardson_scale": 1e-9, "maxiter": 2_000_000_000}


def error_on_a_grid(side, **options):
    A = grid(side)
    return error(krait.solve(A, A @ np.ones(side**2), rtol=1e-10, **options), np.ones(side**2))


@pytest.fixture
def ctrl_c():
    """A job that a shell has started in the background ignores it."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


def test_ctrl_c_from_another_thread_stops_a_solve(ctrl_c):
    """The timer's thread can run only if the solve has released the GIL."""
    solver = krait.Solver(grid(100), **ENDLESS)
    threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        solver.solve(np.ones(10000))
    solver.set_options(ksp_type="cg")
    assert solver.solve(np.ones(10000)).converged


def test_threads_solve_side_by_side_or_share_a_solver():
    solver = krait.Solver(grid(60))
    with ThreadPoolExecutor(3) as pool:
        assert max(pool.map(error_on_a_grid, [60] * 6)) < 1e-7
        assert all(result.converged for result in pool.map(solver.solve, [np.ones(3600)] * 6))


def test_output_goes_through_sys_stdout(capsys):
    error_on_a_grid(4, ksp_monitor=True)
    assert "0 KSP Residual norm" in capsys.readouterr().out


def test_an_exception_in_a_callback_comes_back_as_it_was():
    def fail(*_):
        raise ZeroDivisionError("mine")

    for A, keywords in [
        (grid(4), {"callback": fail}),
        (scipy.sparse.linalg.LinearOperator((16, 16), fail, dtype=float), {}),
    ]:
        with pytest.raises(ZeroDivisionError, match="mine"):
            krait.solve(A, np.ones(16), **keywords)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_workers_solve_after_their_parent_has(method):
    assert error_on_a_grid(150) < 1e-7
    with multiprocessing.get_context(method).Pool(2) as pool:
        assert max(pool.map_async(error_on_a_grid, [150, 150]).get(timeout=100)) < 1e-7


def test_a_solver_is_freed_though_its_callback_refers_to_it():
    class Model:
        def __init__(self):
            self.norms = []
            self.solver = krait.Solver(grid(5), callback=lambda _, norm: self.norms.append(norm))

    model = Model()
    gc.collect()
    assert model.solver.solve(np.ones(25)).iterations + 1 == len(model.norms)
    solver = weakref.ref(model.solver)
    del model
    gc.collect()
    assert solver() is None


def test_pytorch_is_not_imported():
    subprocess.run([sys.executable, "-c", "import krait, sys; assert 'torch' not in sys.modules"], check=True)
