#!/usr/bin/env python3
"""Times Krait and PETSc side by side on systems from files, on all the cores of this machine.

Each file holds a matrix and its right-hand side. A solid's nodes stand beside it in NAME.coordinates.mtx; with edge
elements, so does NAME.gradient.petsc.
"""

import argparse
import itertools
import json
import math
import os
import statistics
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
CORES = len(os.sched_getaffinity(0))
RTOL = 1e-6
BOOMER = "-pc_type hypre -pc_hypre_boomeramg_coarsen_type HMIS -pc_hypre_boomeramg_interp_type ext+i "
BOOMER += "-pc_hypre_boomeramg_P_max 4 -pc_hypre_boomeramg_relax_type_all l1scaled-SOR/Jacobi "
GAMG_SETTINGS = ["-pc_type gamg", "-pc_type gamg -pc_gamg_threshold 0.01"]
BOOMER_SETTINGS = [
    BOOMER + "-pc_hypre_boomeramg_strong_threshold 0.25",
    BOOMER + "-pc_hypre_boomeramg_strong_threshold 0.5",
    BOOMER + "-pc_hypre_boomeramg_strong_threshold 0.25 -pc_hypre_boomeramg_agg_nl 1",
]
AMS_SETTINGS = [f"-pc_type hypre -pc_hypre_type ams -pc_hypre_ams_cycle_type {cycle}" for cycle in (1, 13, 14)]


@dataclass
class Run:
    set_up: float  # In milliseconds.
    solve: float
    iterations: int
    again: float = math.nan

    def total(self) -> float:
        return self.set_up + self.solve


def cell(run: Run | None) -> str:
    return f"{run.total():,.0f} ({run.iterations})" if run else "none"


def output_of(words: list[str], threads: int, seconds: float | None = None) -> str:
    """Empty if the program fails, or takes longer."""
    environment = os.environ | {"OMP_NUM_THREADS": str(threads), "OPENBLAS_NUM_THREADS": str(threads)}
    limit = ["timeout", str(seconds)] if seconds else []
    done = subprocess.run(limit + words, check=False, capture_output=True, text=True, env=environment)
    return done.stdout if done.returncode == 0 else ""


def hints_for(path: Path) -> list[str]:
    coordinates = path.with_suffix(".coordinates.mtx")
    if (gradient := path.with_suffix(".gradient.petsc")).exists():
        return ["-gradient", str(gradient), "-coordinates", str(coordinates)]
    return ["-mat_block_size", "3", "-coordinates", str(coordinates)] if coordinates.exists() else []


def run_krait(program: str, path: Path, ranks: int, threads: int) -> Run:
    launch = ["mpirun", "-n", str(ranks)] if ranks > 1 else []
    options = f"-backend cpu -ksp_rtol {RTOL} -repeat 2 -json -".split()
    report = json.loads(output_of([*launch, program, "solve", str(path), *hints_for(path), *options], threads))
    return Run(1e3 * report["setup_seconds"], 1e3 * report["solve_seconds"], report["iterations"])


class Petsc:
    def __init__(self, prefix: Path, folder: Path) -> None:
        self.launcher, self.program = str(prefix / "bin/mpiexec"), str(folder / "petsc-file")
        flags = f"-std=c++20 -O2 -isystem {prefix}/include -L{prefix}/lib -Wl,-rpath,{prefix}/lib -lpetsc -lmpi"
        subprocess.run(["g++", HERE / "petsc_file.cpp", *flags.split(), "-o", self.program], check=True)

    def run(self, path: Path, options: str, ranks: int, seconds: float) -> Run | None:
        words = [self.launcher, "-n", str(ranks), self.program, str(path), *hints_for(path), "-ksp_rtol", str(RTOL)]
        figures = output_of(words + options.split(), 1, seconds).split()
        if not figures or not float(figures[4]) <= 2 * RTOL:
            return None
        return Run(float(figures[0]), float(figures[1]), int(figures[3]), float(figures[2]))

    def best(self, path: Path, settings: list[str], seconds: float) -> Run | None:
        """CG serves where it converges, as it does on a symmetric matrix with identity rows."""
        runs = []
        for options in settings:
            for method in ("cg -ksp_norm_type unpreconditioned -ksp_max_it 200", "gmres -ksp_pc_side right"):
                start = time.monotonic()
                run = self.run(path, f"{options} -ksp_type {method}", CORES, seconds)
                runs += [run] if run else []
                if run or time.monotonic() - start >= seconds:
                    break
        return min(runs, key=Run.total, default=None)


def compare_multigrid(krait: str, petsc: Petsc, paths: list[Path]) -> None:
    print(f"| | GAMG | BoomerAMG | Krait, {CORES} ranks | Krait, {CORES} threads | Lead |\n|---|---|---|---|---|---|")
    leads = []
    for path in paths:
        on_ranks, on_threads = run_krait(krait, path, CORES, 1), run_krait(krait, path, 1, CORES)
        patience = 3 + 8 * on_threads.total() / 1e3
        peers = [petsc.best(path, settings, patience) for settings in (GAMG_SETTINGS, BOOMER_SETTINGS)]
        lead = min((run.total() / on_threads.total() for run in peers if run), default=None)
        leads += [lead] if lead else []
        cells = " | ".join(map(cell, [*peers, on_ranks, on_threads]))
        print(f"| {path.stem} | {cells} | {f'{lead:.2f}' if lead else ''} |", flush=True)
    print(f"\nKrait on threads leads the better peer by {statistics.geometric_mean(leads):.2f} in the geometric mean.")


def compare_direct(krait: str, petsc: Petsc, paths: list[Path], kind: str) -> None:
    """The set-up and solve, and a set-up for new values."""
    print("| | Ranks | PETSc | Krait | PETSc, again | Krait, again |\n|---|---|---|---|---|---|")
    options = f"-ksp_type preonly -pc_type {kind} -pc_factor_mat_solver_type mumps"
    for path, ranks in itertools.product(paths, sorted({1, CORES})):
        peer = petsc.run(path, f"{options} -repeat 1 -again", ranks, 600)
        words = ["mpirun", "-n", str(ranks), f"{krait}-bench", "direct", str(path), "-backend", "cpu", "-pc_type", kind]
        words += ["-mat_block_size", "3"] if "-mat_block_size" in hints_for(path) else []
        set_up, solve, again = map(float, output_of(words, 1).splitlines()[-1].split("|")[2:5])
        times = [peer.total() if peer else math.nan, set_up + solve, peer.again if peer else math.nan, again]
        print(f"| {path.stem} | {ranks} | {' | '.join(f'{ms:,.0f}' for ms in times)} |", flush=True)


def compare_ams(krait: str, petsc: Petsc, paths: list[Path]) -> None:
    print(f"| | hypre's AMS | Krait, {CORES} ranks | Krait, {CORES} threads |\n|---|---|---|---|")
    for path in paths:
        runs = [petsc.best(path, AMS_SETTINGS, 60), run_krait(krait, path, CORES, 1), run_krait(krait, path, 1, CORES)]
        print(f"| {path.stem} | {' | '.join(map(cell, runs))} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prefix", type=Path, help="PETSc with its MPI, as from conda-forge")
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument("--krait", default=str(HERE.parent / "build/test/bin/krait"))
    parser.add_argument("--kind", choices=["multigrid", "ams", "lu", "cholesky"], default="multigrid")
    arguments = parser.parse_args()
    compare = {"multigrid": compare_multigrid, "ams": compare_ams}.get(arguments.kind)
    with tempfile.TemporaryDirectory() as folder:
        given = arguments.krait, Petsc(arguments.prefix.resolve(), Path(folder)), arguments.files
        compare(*given) if compare else compare_direct(*given, arguments.kind)


if __name__ == "__main__":
    main()
