#!/usr/bin/env python3
"""Times the plug-in for PETSc, in milliseconds, with the PETSc that pkg-config finds. Run scripts/test first.

With no files, it runs Debian's dolfinx-scaling-test against GAMG and BoomerAMG. A file, which holds a matrix and its
right-hand side, is solved through the plug-in, through Krait's own interface, and by GAMG.
"""

import argparse
import re
import statistics
import subprocess
from functools import partial
from pathlib import Path

from compare_petsc import BOOMER_SETTINGS, CORES, GAMG_SETTINGS, HERE, output_of

# The settings that dolfinx recommends for its two problems.
BOOMER_FOR_POISSON = "-pc_type hypre -pc_hypre_boomeramg_strong_threshold 0.7 "
BOOMER_FOR_POISSON += "-pc_hypre_boomeramg_agg_nl 4 -pc_hypre_boomeramg_agg_num_paths 2"
GAMG_FOR_SOLIDS = "-pc_type gamg -pc_gamg_coarse_eq_limit 1000 -mg_levels_ksp_type chebyshev -mg_levels_pc_type jacobi"
CG = "-ksp_type cg -ksp_norm_type unpreconditioned"


def dolfinx_ms(launch: list[str], problem: str, options: str) -> float:
    words = (
        f"dolfinx-scaling-test --problem_type {problem} --scaling_type strong --ndofs 500000 -ksp_rtol 1e-8 {options}"
    )
    time = re.search(r"ZZZ Solve\s*\|\s*\d+\s+(\S+)", output_of(launch + words.split(), 1, 60))
    return 1e3 * float(time[1]) if time else float("inf")


def compare_dolfinx(launch: list[str], plugin: str) -> None:
    """One run of each setting finds a peer's best. Those and the plug-in then take turns, for the median of three."""
    print("| dolfinx | GAMG | BoomerAMG | Plug-in | Lead |\n|---|---|---|---|---|")
    for problem, gamg, boomer in [
        ("poisson", GAMG_SETTINGS, [*BOOMER_SETTINGS, BOOMER_FOR_POISSON]),
        ("elasticity", [*GAMG_SETTINGS, GAMG_FOR_SOLIDS], BOOMER_SETTINGS[1:2]),
    ]:
        run = partial(dolfinx_ms, launch, problem)
        best = [min((f"{CG} {options}" for options in settings), key=run) for settings in (gamg, boomer)]
        turns = [[run(options) for options in (*best, plugin)] for _ in range(3)]
        *peers, own = map(statistics.median, zip(*turns, strict=True))
        print(f"| {problem} | {peers[0]:,.0f} | {peers[1]:,.0f} | {own:,.0f} | {min(peers) / own:.2f} |", flush=True)


def compare_files(launch: list[str], plugin: str, build: Path, paths: list[Path]) -> None:
    def petsc_ms(path: Path, options: str) -> float:
        words = [str(build / "bin/petsc-file"), str(path), "-ksp_rtol", "1e-6", *options.split()]
        set_up, solve, *_, residual = map(float, subprocess.check_output(launch + words, text=True).split())
        return set_up + solve if residual <= 2e-6 else float("inf")

    print("| File | GAMG | Plug-in | Krait's own interface |\n|---|---|---|---|")
    for path in paths:
        table = subprocess.check_output([*launch, build / "bin/krait-bench", "host", path], text=True)
        own, gamg = (
            table.splitlines()[-1].split("|")[5],
            min(petsc_ms(path, f"{CG} {options}") for options in GAMG_SETTINGS),
        )
        print(f"| {path.stem} | {gamg:,.0f} | {petsc_ms(path, f'{plugin} -repeat 3'):,.1f} |{own}|", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="*")
    parser.add_argument("--build", type=Path, default=HERE.parent / "build/test")
    parser.add_argument("--ranks", type=int, default=CORES)
    arguments = parser.parse_args()
    launch = ["mpirun", "-n", str(arguments.ranks)]
    plugin = f"-dll_append {arguments.build.resolve()}/libkrait_petsc.so -ksp_type krait"
    if arguments.files:
        compare_files(launch, plugin, arguments.build, arguments.files)
    else:
        compare_dolfinx(launch, plugin)


if __name__ == "__main__":
    main()
