"""`plainfit cluster`."""

from dataclasses import replace
from pathlib import Path

import click

from plainfit.cli import options
from plainfit.cli.findings import deliver
from plainfit.cli.options import ReadOptions, split_names
from plainfit.cli.terminal import reporting_bad_input, say, shows_progress
from plainfit.workflow.wording import percent


@click.command(no_args_is_help=True)
@options.table_argument
@options.count_option("--k", "-k", help="By default, the best up to --max-k.")
@options.count_option("--max-k", default=10, help="The most clusters to try.")
@options.file_option("--out", "Write each row with its cluster here.")
@options.report_option
@options.columns_option("--features", "Cluster on exactly these.")
@options.drop_option
@options.categorical_option
@options.seed_option
@options.json_option
@options.reading_options
def cluster(
    table: Path,
    k: int | None,
    max_k: int,
    out: Path | None,
    report: Path | None,
    features: tuple[str, ...],
    drop: tuple[str, ...],
    categorical: tuple[str, ...],
    seed: int,
    json: bool,
    reading: ReadOptions,
) -> None:
    """Find groups of similar rows, and say whether they are real."""
    from plainfit.tables.sources import open_table
    from plainfit.workflow.clusters.find import cluster_table
    from plainfit.workflow.output import (
        Output,
        beside_input,
        check_outputs,
        check_table_format,
        report_output,
        write_table,
    )

    with reporting_bad_input():
        check_outputs([Output("--out", out), report_output(report)], table)
        if out:
            check_table_format(out)
        raw = open_table(table, reading)
        names = raw.cells.columns
        raw.options = replace(reading, categorical=split_names(categorical, names))
        chosen, dropped = split_names(features, names), split_names(drop, names)
        found = cluster_table(raw, k, max_k, chosen, dropped, seed, shows_progress())
        if out:
            write_table(beside_input(raw, [found.labels]), out)

    clusters = [
        ["cluster", "rows", "share", "what sets it apart"],
        *([str(c.cluster), f"{c.rows:,}", percent(c.share, 2), c.traits] for c in found.clusters),
    ]
    sweep = [
        ["k", "silhouette", "chance", "stability", "structure"],
        *(
            [str(t.k), *(f"{x:.2f}" for x in (t.silhouette, t.chance, t.stability)), t.verdict]
            for t in found.sweep
        ),
    ]
    tables = [(clusters, (3,)), (sweep, (4,))]
    deliver(found, tables, report, json, out=out and str(out))
    if out and not json:
        say(f"Wrote each row with its cluster to {out}")
