#!/usr/bin/env python3
"""Times the reading of a file against SciPy 1.12 or later, and a whole solve at two sizes, on the CPU."""

import json
import re
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

KRAIT = sys.argv[1] if len(sys.argv) > 1 else str(Path(__file__).resolve().parent.parent / "build/test/bin/krait")
SCIPY = """import sys, time, scipy.io, scipy.sparse
start = time.perf_counter()
scipy.io.mmread(sys.argv[1]).tocsr()
print(time.perf_counter() - start)"""


def output_of(*words: str | Path) -> str:
    return subprocess.run(words, check=True, capture_output=True, text=True).stdout


def reading(path: Path) -> tuple[float, float]:
    """Seconds, and the peak in bytes."""
    log = output_of(KRAIT, "info", path, "-backend", "cpu", "-log_view")
    columns = re.findall(r"^MatLoad.*", log, re.MULTILINE)[0].split()
    return float(columns[2]), float(columns[-1])


def against_scipy(path: Path) -> None:
    output_of(KRAIT, "convert", "gallery:jumps:100", path)
    runs = [(*reading(path), float(output_of(sys.executable, "-c", SCIPY, path))) for _ in range(15)]
    seconds, peak, scipy = (statistics.median(column) for column in zip(*runs, strict=True))
    csr = json.loads(output_of(KRAIT, "info", path, "-json", "-"))["estimated_bytes"]["csr"]
    print(f"Reading jumps:100: Krait {seconds:.3f} s, SciPy {scipy:.3f} s; Krait's peak is {peak / csr:.2f} times CSR.")


def write_grid(path: Path, side: int, dense: str) -> None:
    """Seven points, with the first row, the first column, or both, filled in.

    It keeps no text, since a child process reports its parent's peak memory if that is the larger.
    """
    n = side**3
    steps = (1, side, side * side)
    forms = [form for line, form in (("row", "1 {} -1e-7\n"), ("column", "{} 1 -1e-7\n")) if line in dense]
    count = 7 * n - 2 * sum(steps) + len(forms) * (n - 1)
    with path.open("w") as file:
        file.write(f"%%MatrixMarket matrix coordinate real general\n{n} {n} {count}\n")
        file.writelines(f"{i} {i} 6.01\n" for i in range(1, n + 1))
        for step in steps:
            file.writelines(f"{i} {i + step} -1\n{i + step} {i} -1\n" for i in range(1, n + 1 - step))
        for form in forms:
            file.writelines(form.format(i) for i in range(2, n + 1))


def growth(path: Path) -> None:
    print("\n| Dense | Rows | Read, s | Set-up, s | Solve, s | Iterations | Peak, MB |\n|---|---|---|---|---|---|---|")
    for dense in ("nothing", "row", "column", "row and column"):
        for side in (100, 216):
            write_grid(path, side, dense)
            run = json.loads(output_of(KRAIT, "solve", path, "-backend", "cpu", "-ksp_rtol", "1e-8", "-json", "-"))
            print(
                f"| {dense} | {run['rows']} | {reading(path)[0]:.2f} | {run['setup_seconds']:.2f} | "
                f"{run['solve_seconds']:.2f} | {run['iterations']} | {run['peak_resident_bytes'] / 1e6:.0f} |",
                flush=True,
            )


with tempfile.TemporaryDirectory() as folder:
    against_scipy(Path(folder) / "A.mtx")
    growth(Path(folder) / "A.mtx")
