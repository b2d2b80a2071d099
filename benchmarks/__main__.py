"""Run groups of workloads, print a table, and write the figures as JSON."""

import argparse
import gc
import importlib
import json
import pkgutil
import re
import sys
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from statistics import geometric_mean
from typing import Any

from benchmarks import groups
from benchmarks.data import MissingDataError
from benchmarks.machine import Machine, measure_machine
from benchmarks.trial import CAREFUL, OURS, QUICK, Pace, Trial, measure

WARM_UP_SCALE = 0.01
WORST_SHOWN = 15


def run_workload(
    build: Callable[[float], Trial], scale: float, machine: Machine, pace: Pace
) -> dict[str, Any]:
    for run in build(min(scale, WARM_UP_SCALE)).runs.values():
        run()
    trial = build(scale)
    results = measure(trial, pace)
    ours = results[OURS]
    peers = {name: result for name, result in results.items() if name != OURS}
    judges = [peers[trial.judge]] if trial.judge else peers.values()
    least_quality = max(peer.quality for peer in judges) - trial.tolerance
    # A peer that is fast because it is worse does not count either.
    fastest = min(
        (name for name, peer in peers.items() if peer.quality >= least_quality),
        key=lambda name: peers[name].seconds,
    )
    return {
        "fastest_peer": fastest,
        "ratio": peers[fastest].seconds / ours.seconds,
        "quality_name": trial.quality_name,
        "equal_quality": bool(ours.quality >= least_quality),
        "share_of_machine_limit": machine.least_seconds(trial) / ours.seconds or None,
        "contenders": {name: asdict(r) | {"seconds": r.seconds} for name, r in results.items()},
    }


def print_workload(name: str, row: dict[str, Any]) -> None:
    notes = [f"{row['ratio']:.2f}x {row['fastest_peer']}"]
    if share := row["share_of_machine_limit"]:
        notes.append(f"{share:.0%} of the machine's limit")
    if not row["equal_quality"]:
        notes.append("LOWER QUALITY, so it does not count")
    print(f"{name}: {', '.join(notes)}")
    for contender, result in row["contenders"].items():
        memory = "" if result["peak_megabytes"] is None else f"{result['peak_megabytes']:8.0f} MB"
        quality = f"{row['quality_name']} {result['quality']:.7g}"
        print(
            f"    {contender:22}{1000 * result['seconds']:11.3f} ms{memory}   {quality}", flush=True
        )


def print_worst(rows: dict[str, dict[str, Any]]) -> None:
    print("The lowest ratios:")
    for name in sorted(rows, key=lambda name: rows[name]["ratio"])[:WORST_SHOWN]:
        print(f"    {rows[name]['ratio']:5.2f}x {name}")


def run_group(
    group: str, only: list[str], scale: float, machine: Machine, pace: Pace
) -> dict[str, Any]:
    rows = {}
    workloads = importlib.import_module(f"{groups.__name__}.{group}").WORKLOADS
    gc.freeze()  # Or the collection before each run would search all that the peers imported.
    for name, build in workloads.items():
        if only and not any(re.search(pattern, name) for pattern in only):
            continue
        try:
            rows[name] = run_workload(build, scale, machine, pace)
            print_workload(name, rows[name])
        except MissingDataError as reason:
            print(f"{name}: skipped: {reason}", file=sys.stderr)
    if len(rows) > WORST_SHOWN:
        print_worst(rows)
    ratios = [row["ratio"] for row in rows.values() if row["equal_quality"]]
    mean = geometric_mean(ratios) if ratios else None
    if mean:
        print(
            f"{group} at scale {scale:g}: geometric mean {mean:.2f}x over {len(ratios)} workloads\n"
        )
    return {"group": group, "scale": scale, "geometric_mean": mean, "workloads": rows}


def main() -> None:
    names = [module.name for module in pkgutil.iter_modules(groups.__path__)]
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("groups", nargs="+", choices=names)
    parser.add_argument("--only", nargs="+", default=[], help="patterns to find in names")
    parser.add_argument("--quick", action="store_true", help="two rounds, and short pauses")
    parser.add_argument("--scale", nargs="+", type=float, default=[1.0], help="such as 0.01 1 10")
    parser.add_argument("--json", type=Path, help="where to write the figures; - prints them")
    options = parser.parse_args()

    machine = measure_machine()
    rates = ", ".join(f"{r / 1e9:.0f} GFLOP/s in {t}" for t, r in machine.flops_per_second.items())
    print(f"{machine.cores} cores: {rates}, {machine.bytes_per_second / 1e9:.0f} GB/s\n")
    pace = QUICK if options.quick else CAREFUL
    runs = [
        run_group(group, options.only, scale, machine, pace)
        for group in options.groups
        for scale in options.scale
    ]
    figures = json.dumps({"machine": asdict(machine), "runs": runs}, indent=1)
    if options.json == Path("-"):
        print(figures)
    elif options.json:
        options.json.write_text(figures)


if __name__ == "__main__":
    main()
