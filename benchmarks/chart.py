"""Draw the ratios of each group, from the files that `python -m benchmarks --json` writes."""

import argparse
import json
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

TARGET = 3


def label(run: dict) -> str:
    scale = "" if run["scale"] == 1 else f", rows × {run['scale']:g}"
    return f"{run['group']}{scale} ({len(run['workloads'])})"


def draw(runs: list[dict]) -> Figure:
    figure = Figure(figsize=(7, 1 + 0.4 * len(runs)), dpi=110, layout="constrained")
    axes, rng = figure.subplots(), np.random.default_rng(0)
    for place, run in enumerate(runs):
        ratios = np.array([w["ratio"] for w in run["workloads"].values() if w["equal_quality"]])
        heights = place + rng.uniform(-0.22, 0.22, len(ratios))
        axes.scatter(ratios, heights, s=12, alpha=0.7, c=np.where(ratios < 1, "#c85200", "#006ba4"))
        axes.vlines(run["geometric_mean"], place - 0.38, place + 0.38, color="black")
    axes.axvline(1, color="grey", linewidth=0.8)
    axes.axvline(TARGET, color="grey", linewidth=0.8, linestyle=":")
    axes.set(xscale="log", xlabel="Speed against the fastest peer; bars are geometric means")
    ticks = [0.3, 1, TARGET, 10, 30, 100]
    axes.set_xticks(ticks, [f"{tick}×" for tick in ticks])
    axes.set_yticks(range(len(runs)), [label(run) for run in runs])
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)
    return figure


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.chart", description=__doc__)
    parser.add_argument("figures", nargs="+", type=Path)
    parser.add_argument("--out", type=Path, required=True)
    options = parser.parse_args()
    runs = [run for path in options.figures for run in json.loads(path.read_bytes())["runs"]]
    draw(runs).savefig(options.out, metadata={"Software": None})
