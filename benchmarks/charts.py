"""The charts of suite.py."""

from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure


def against_peers(rows: list[dict[str, Any]], peers: dict[str, Any], hardware: str) -> Figure:
    figure = Figure(figsize=(8, 7.5), layout="constrained")
    axes = figure.subplots()
    series = {
        "Krait, defaults": ("#1b7f5c", [row["Both"] for row in rows]),
        "hypre 3.1, tuned": ("#7d8794", [peers[row["Problem"]].get("hypre", 0) for row in rows]),
        "AmgX 2.5, tuned": ("#c3c9d1", [peers[row["Problem"]].get("AmgX", 0) for row in rows]),
    }
    for place, (label, (colour, times)) in enumerate(series.items()):
        bars = axes.barh([k + 0.28 * (place - 1) for k in range(len(rows))], times, 0.28, color=colour, label=label)
        axes.bar_label(bars, [f"{time:.0f}" if time else "no figure" for time in times], padding=3, fontsize=7)
    axes.set_yticks(range(len(rows)), [row["Problem"] for row in rows])
    axes.set(
        title=f"Field problems to 1e-6 on {hardware}", xlabel="Set-up plus solve, ms; the peers were recorded apart"
    )
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    return figure


def by_size(rows: list[dict[str, Any]], hardware: str) -> Figure:
    figure = Figure(figsize=(8, 4.2), layout="constrained")
    axes = figure.subplots()
    for name in dict.fromkeys(row["Problem"].split(":")[0] for row in rows):
        own = [row for row in rows if row["Problem"].startswith(name)]
        axes.loglog([row["Rows"] for row in own], [1e6 * row["Both"] / row["Rows"] for row in own], "o-", label=name)
    axes.set(title=f"Multigrid to 1e-8 on {hardware}", xlabel="Unknowns", ylabel="Set-up plus solve, ns an unknown")
    axes.grid(which="both", color="#e6e8eb")
    axes.legend(frameon=False, ncols=2)
    return figure


def draw(results: dict[str, Any], peers: dict[str, Any], folder: Path) -> None:
    matplotlib.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "krait"})
    hardware = results["machine"]["Hardware"].split(",")[0]
    if rows := [row for row in results.get("field", []) if row["Problem"] in peers]:
        against_peers(rows, peers, hardware).savefig(folder / "time-to-solution.svg", metadata={"Date": None})
    if "sizes" in results:
        by_size(results["sizes"], hardware).savefig(folder / "sizes.svg", metadata={"Date": None})
