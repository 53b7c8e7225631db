#!/usr/bin/env python3
"""Times the Python package, in milliseconds: against PyAMG on the CPU, or against C++ and CuPy on a GPU.

Each file holds a matrix and its right-hand side. A solid's nodes stand beside it in NAME.coordinates.mtx.
"""

import argparse
import json
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import krait
import numpy as np
import scipy.sparse

RTOL = 1e-6


def least_ms(work: Callable[[], object], runs: int = 5, wait: Callable[[], object] = lambda: None) -> float:
    times = []
    for _ in range(runs):
        wait()
        start = time.perf_counter()
        work()
        wait()
        times.append(time.perf_counter() - start)
    return 1e3 * min(times)


def small_systems() -> None:
    line = scipy.sparse.diags([-1.0, 2.0, -1.0], [-1, 0, 1], shape=(10, 10))
    A, b = scipy.sparse.kronsum(line, line, format="csr"), np.ones(100)
    solver = krait.Solver(A, backend="cpu")
    again = least_ms(lambda: [solver.solve(b) for _ in range(200)]) / 200
    anew = least_ms(lambda: [krait.Solver(A, backend="cpu").solve(b) for _ in range(200)]) / 200
    print(f"100 rows on the CPU: {again:.3f} to solve again, {anew:.3f} with a new Solver")


def rigid_body_modes(nodes: Any) -> Any:
    modes = [np.tile(axis, len(nodes)) for axis in np.eye(3)] + [np.cross(axis, nodes).ravel() for axis in np.eye(3)]
    return np.column_stack(modes)


def pyamg_set_ups(A: Any, nodes: Any) -> Iterator[tuple[str, Callable[[], Any]]]:
    import pyamg

    hints = {} if nodes is None else {"B": rigid_body_modes(nodes)}
    blocks = A if nodes is None else A.tobsr((3, 3))
    yield "aggregation", partial(pyamg.smoothed_aggregation_solver, blocks, **hints)
    lean = {"improve_candidates": None, "max_coarse": 300, "smooth": ("jacobi", {"weighting": "local"})}
    yield "lean aggregation", partial(pyamg.smoothed_aggregation_solver, blocks, **hints, **lean)
    if nodes is None:
        yield "classical", partial(pyamg.ruge_stuben_solver, A)
    yield "root nodes", partial(pyamg.rootnode_solver, blocks, **hints)


def against_pyamg(name: str, A: Any, b: Any, nodes: Any) -> None:
    own = least_ms(lambda: krait.solve(A, b, rtol=RTOL, coordinates=nodes, backend="cpu"), 3)
    print(f"{name}: Krait {own:.0f}")

    def solve(set_up: Callable[[], Any]) -> None:
        x = set_up().solve(b, tol=RTOL, accel="cg", maxiter=500)
        assert np.linalg.norm(b - A @ x) <= 10 * RTOL * np.linalg.norm(b)

    for setting, set_up in pyamg_set_ups(A, nodes):
        peer = least_ms(partial(solve, set_up), 2)
        print(f"  PyAMG, {setting}: {peer:.0f}, {peer / own:.1f} times as long", flush=True)


def on_gpu(path: Path, A: Any, b: Any) -> None:
    import cupy
    import cupyx.scipy.sparse.linalg
    import torch
    from krait.torch import solve

    command = [
        str(Path(sys.executable).with_name("krait")),
        "solve",
        str(path),
        *f"-ksp_rtol {RTOL} -repeat 15 -json -".split(),
    ]
    report = json.loads(subprocess.run(command, check=True, capture_output=True).stdout)
    timed = partial(least_ms, wait=cupy.cuda.Device().synchronize)
    on_card, load = cupyx.scipy.sparse.csr_matrix(A), cupy.array(b)
    jacobi = cupyx.scipy.sparse.diags(1 / on_card.diagonal()).tocsr()
    values = torch.as_tensor(on_card.data, device="cuda").requires_grad_()
    forward = partial(solve, on_card, torch.as_tensor(load, device="cuda"), values=values, rtol=RTOL)
    times = {
        "C++": 1e3 * (report["setup_seconds"] + report["solve_seconds"]),
        "From CuPy": timed(lambda: krait.solve(on_card, load, rtol=RTOL), 15),
        "From SciPy": timed(lambda: krait.solve(A, b, rtol=RTOL)),
        "CuPy's CG with Jacobi": timed(
            lambda: cupyx.scipy.sparse.linalg.cg(on_card, load, atol=0, rtol=RTOL, M=jacobi), 2
        ),
        "PyTorch, forward": timed(forward),
        "PyTorch, forward and backward": timed(lambda: forward().square().sum().backward()),
    }
    print(f"{path.stem}: " + "; ".join(f"{name} {ms:.1f}" for name, ms in times.items()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="*")
    parser.add_argument("--gpu", action="store_true", help="it needs CuPy and PyTorch, where the CPU needs PyAMG")
    arguments = parser.parse_args()
    small_systems()
    for path in arguments.files:
        A, b = krait.read_system(path)
        coordinates = path.with_suffix(".coordinates.mtx")
        if arguments.gpu:
            on_gpu(path, A, b)
        else:
            against_pyamg(
                path.stem,
                scipy.sparse.csr_matrix(A),
                b,
                krait.read_vector(coordinates) if coordinates.exists() else None,
            )


if __name__ == "__main__":
    main()
