#!/usr/bin/env python3
"""Runs the benchmark, writes its figures as JSON, compares them with earlier ones, and draws the charts.

Run scripts/test first, which builds krait-bench. docs/performance.md explains the figures.
"""

import argparse
import datetime
import json
import platform
import statistics
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
RECORDED = json.loads((HERE / "peers.json").read_text())
PEERS, FIELD_PEERS = RECORDED["milliseconds"], RECORDED["field"]

Row = dict[str, Any]
Results = dict[str, Any]

# For each table, the columns that name a row, and the times that are compared.
COMPARED = {
    "solution": (["Problem"], ["Set-up, ms", "Solve, ms", "Both", "First call"]),
    "steps": (["Problem", "Step"], ["Krait"]),
    "several": (["Problem"], ["Together, ms"]),
    "sizes": (["Problem"], ["Both"]),
    "meshes": (["Problem"], ["Set-up, ms", "Solve, ms", "Both"]),
    "field": (["Problem"], ["Set-up, ms", "Solve, ms", "Both"]),
}

# The gallery's meshes, with their sizes on a GPU. The CPU takes half of each.
MESHES = {"tet_diffusion": 80, "tet_diffusion2": 40, "tet_elasticity": 40, "tet_elasticity2": 20}
MESHES |= {"tet_convection": 80, "tet_convection2": 40}


def cell(text: str) -> float | str:
    try:
        return float(text)
    except ValueError:
        return text.strip()


def first_table(bench: Path, *words: str) -> list[Row]:
    """Runs a process of its own, so that a first call is a process's first."""
    text = subprocess.run([bench, *words], check=True, stdout=subprocess.PIPE, text=True).stdout
    print(text, end="", flush=True)
    table = next(part for part in text.split("\n\n") if part.strip().startswith("|"))
    names, _, *rows = (line.split("|")[1:-1] for line in table.strip().splitlines())
    return [{name.strip(): cell(value) for name, value in zip(names, row, strict=True)} for row in rows]


def problems_for(table: str, on_gpu: bool) -> Iterator[str]:
    if table == "sizes":
        for name in dict.fromkeys(problem.split(":")[0] for problem in PEERS):
            sides = (
                [32, 40, 48, 60, 72, 88, 104, 120] if name == "elasticity" else [48, 64, 80, 112, 144, 192, 240, 304]
            )
            yield from (f"{name}:{side}" for side in sides[: None if on_gpu else 3])
    elif table == "meshes":
        yield from (f"{name}:{side if on_gpu else side // 2}" for name, side in MESHES.items())
    elif not on_gpu:
        yield from ["jumps:100", "irregular:80", "convection:100", "elasticity:40"]
    elif table == "steps":
        yield from ["jumps:32", *(problem for problem in PEERS if not problem.startswith("anisotropic"))]
    else:
        yield from PEERS


def field_row(bench: Path, path: Path) -> Row:
    hints = ["-mat_block_size", "3"] if path.with_suffix(".coordinates.mtx").exists() else []
    return first_table(bench, "field", str(path), *hints)[0] | {"Problem": path.stem}


def measure(bench: Path, tables: list[str], files: list[Path]) -> Results:
    machine = first_table(bench, "about")[0]
    machine |= {"System": platform.platform(), "Date": datetime.date.today().isoformat()}
    on_gpu = machine["Back end"] == "cuda"
    if on_gpu:
        query = ["nvidia-smi", "--query-gpu=driver_version", "--format=csv,noheader"]
        machine["Driver"] = subprocess.run(query, check=True, capture_output=True, text=True).stdout.split()[0]
    results: Results = {"machine": machine}
    if files:
        results["field"] = [field_row(bench, path) for path in files]
    for table in tables:
        words = {"steps": [], "several": ["several"], "meshes": ["field"]}.get(table, ["multigrid"])
        results[table] = [row for problem in problems_for(table, on_gpu) for row in first_table(bench, *words, problem)]
    return results


def print_leads(rows: list[Row]) -> None:
    leads = []
    print("\n| Problem | Best peer / Krait | The same for the solve alone |\n|---|---|---|")
    for row in rows:
        if peer := PEERS.get(row["Problem"]):
            leads.append(min(peer["hypre"], peer["AmgX"]) / row["Both"])
            print(f"| {row['Problem']} | {leads[-1]:.2f} | {peer['best solve'] / row['Solve, ms']:.2f} |")
    if leads:
        print(f"Geometric mean: {statistics.geometric_mean(leads):.2f}. The peers were recorded on an H100.")


def print_field_leads(rows: list[Row]) -> None:
    leads = {
        row["Problem"]: min(peer.values()) / row["Both"] for row in rows if (peer := FIELD_PEERS.get(row["Problem"]))
    }
    if leads:
        print("\n| Problem | Best peer / Krait |\n|---|---|")
        print("\n".join(f"| {name} | {lead:.2f} |" for name, lead in leads.items()))
        print(f"Geometric mean: {statistics.geometric_mean(leads.values()):.2f}. The peers were recorded on an H100.")


def print_changes(now: Results, earlier: Results) -> None:
    print(f"\nAgainst {earlier['machine']['Hardware']} on {earlier['machine']['Date']}:")
    print("\n| Table | Row | Time | Earlier | Now | Change |\n|---|---|---|---|---|---|")
    for table, (keys, times) in COMPARED.items():
        before = {tuple(row[key] for key in keys): row for row in earlier.get(table, [])}
        for row in now.get(table, []):
            name = tuple(row[key] for key in keys)
            for time in times if name in before else []:
                old, new = before[name][time], row[time]
                print(f"| {table} | {' '.join(name)} | {time} | {old} | {new} | {new / old - 1:+.0%} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bench", type=Path, default=HERE.parent / "build/test/bin/krait-bench")
    tables = [table for table in COMPARED if table != "field"]
    parser.add_argument("--tables", nargs="*", choices=tables, default=tables)
    parser.add_argument("--field", type=Path, nargs="+", default=[], metavar="FILE", help="also solve these files")
    parser.add_argument("--load", type=Path, metavar="FILE", help="take these results, and measure nothing")
    parser.add_argument("--json", type=Path, metavar="FILE", help="write the results")
    parser.add_argument("--against", type=Path, metavar="FILE", help="compare with earlier results")
    parser.add_argument("--charts", type=Path, metavar="FOLDER", help="draw the charts, which needs matplotlib")
    options = parser.parse_args()
    earlier = json.loads(options.against.read_text()) if options.against else None
    if options.load:
        results = json.loads(options.load.read_text())
    else:
        results = measure(options.bench, options.tables, options.field)
    if options.json:
        options.json.write_text(json.dumps(results).replace("}, ", "},\n").replace("], ", "],\n") + "\n")
    print_leads(results.get("solution", []))
    print_field_leads(results.get("field", []))
    if earlier:
        print_changes(results, earlier)
    if options.charts:
        import charts

        charts.draw(results, FIELD_PEERS, options.charts)


if __name__ == "__main__":
    main()
