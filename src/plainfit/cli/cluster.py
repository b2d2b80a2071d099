"""`plainfit cluster`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from plainfit.cli.findings import deliver
from plainfit.cli.options import Json, ReadOptions, Table, columns_option, reads_tables, split_names
from plainfit.cli.startup import import_sklearn
from plainfit.cli.terminal import Report, reporting_bad_input, say, shows_progress
from plainfit.workflow.wording import percent


@reads_tables
def cluster(
    table: Table,
    k: Annotated[
        int | None,
        typer.Option("--k", "-k", min=2, metavar="N", help="By default, the best up to --max-k."),
    ] = None,
    max_k: Annotated[int, typer.Option(min=2, metavar="N", help="The most clusters to try.")] = 10,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write each row with its cluster here.")
    ] = None,
    report: Report = None,
    features: Annotated[list[str] | None, columns_option("Cluster on exactly these.")] = None,
    drop: Annotated[list[str] | None, columns_option("Leave these out.")] = None,
    categorical: Annotated[list[str] | None, columns_option("Read these as categories.")] = None,
    seed: Annotated[
        int, typer.Option(min=0, max=2**32 - 1, metavar="N", help="Fixes every random choice.")
    ] = 0,
    json: Json = False,
    *,
    reading: ReadOptions,
) -> None:
    """Find groups of similar rows, and say whether they are real."""
    import_sklearn()
    from plainfit.tables.sources import open_table
    from plainfit.workflow.clusters.find import cluster_table
    from plainfit.workflow.output import (
        beside_input,
        check_outputs,
        check_table_format,
        write_table,
    )

    with reporting_bad_input():
        check_outputs({"--out": out, "--report": report}, table)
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
