"""The report of `drift`."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from plainfit.report import plots
from plainfit.report.page import (
    Cell,
    Figure,
    Figures,
    Key,
    Legend,
    Page,
    Rows,
    Scale,
    Section,
    Table,
    Tile,
)
from plainfit.stats.drift import Drift
from plainfit.workflow.drift.columns import ColumnDrift
from plainfit.workflow.drift.result import DriftResult
from plainfit.workflow.wording import file_name, percent

_SHADES = {"stable": "shade-0", "moderate": "warm-2", "significant": "warm-3"}
_MOST_HEAT_CELLS, _PERIODS_A_MAP, _PERIODS_WITH_FIGURES = 4000, 24, 16
_MOST_PLOTS, _CATEGORIES_SHOWN = 6, 7
_LONGEST_BAR = 1.0


def drift_page(result: DriftResult) -> Page:
    verdicts = [column.verdict for column in result.columns]
    tiles = [
        Tile("Significant drift", f"{verdicts.count('significant'):,}", "PSI above 0.25"),
        Tile("Moderate drift", f"{verdicts.count('moderate'):,}", "PSI from 0.1"),
        Tile("Stable", f"{verdicts.count('stable'):,}", "below 0.1, or within chance"),
    ]
    reference, *current = (file_name(account.file) for account in result.accounts)
    title = f"Drift from {reference} to {current[0]}" if current else f"Drift in {reference}"
    sections = [*([_heat_map(result)] if result.by else []), _columns(result), _changes(result)]
    return Page(
        "Drift report",
        title,
        result.warnings,
        result.summary,
        tiles,
        sections,
        result.call,
        result.accounts,
    )


def _heat_map(result: DriftResult) -> Section:
    def cell(drift: Drift) -> Cell:
        return Cell(f"{drift:.2f}", style=_SHADES[drift.verdict])

    periods = list(result.periods)
    shown = result.columns[: _MOST_HEAT_CELLS // len(periods)]
    groups = np.array_split(np.arange(len(periods)), -(-len(periods) // _PERIODS_A_MAP))
    maps = [
        Table(
            ["Column", *(periods[place] for place in group)],
            [[each.name, *(cell(each.periods[periods[p]]) for p in group)] for each in shown],
            style="grid heat" + " dense" * (len(group) > _PERIODS_WITH_FIGURES),
        )
        for group in groups
    ]
    text = (
        f"Each cell is a column's PSI in one period, against {plots.label(result.reference, 60)}."
    )
    if len(shown) < len(result.columns):
        text += f" These are the {len(shown):,} columns that moved most."
    keys = Legend(Key(style, verdict.capitalize()) for verdict, style in _SHADES.items())
    return Section("Period by period", [text, keys, *maps])


def _columns(result: DriftResult) -> Section:
    text = (
        "The population stability index (PSI) is 0 for equal distributions and grows as they part. "
        "Few rows give a high PSI by chance, so a column has drifted only if it also passes what "
        "chance would give in any of these comparisons."
    )
    scale = Scale([0.25, min(_LONGEST_BAR, max(each.psi for each in result.columns))])
    rows = [
        [
            Cell(each.name, each.change * (each.verdict != "stable")),
            Cell(f"{each.psi:.3f}", f"in {plots.label(each.worst)}" * bool(result.by), "when"),
            Cell(style=each.verdict, marks=[scale.bar(each.psi)]),
            Cell(
                each.verdict,
                "within chance" * each.is_chance,
                "quiet whole" if each.verdict == "stable" else "strong whole",
            ),
        ]
        for each in result.columns
    ]
    header = ["Column", "Worst PSI" if result.by else "PSI", "", "Verdict"]
    return Section("Column by column", [text, Table(header, rows, (3,), "drifts")])


def _changes(result: DriftResult) -> Section:
    moved = [each for each in result.columns if each.verdict != "stable"]
    figures = Figures(_figure(result, each) for each in moved[:_MOST_PLOTS] or result.columns[:2])
    return Section("What changed" if moved else "The largest differences", [figures])


def _figure(result: DriftResult, column: ColumnDrift) -> Figure:
    names = [result.reference, column.worst]
    before, after = names if result.by else map(file_name, names)
    change = f" {column.change[:1].upper()}{column.change[1:]}." * bool(column.change)
    caption = f"PSI {column.psi:.2f}, {column.verdict}.{change}"
    if column.histogram is None:
        return Figure(
            column.name, _shares(column), caption, [Key("fill", before), Key("solid", after)]
        )
    histogram = column.histogram

    def draw(axes: Axes) -> None:
        plots.shares(axes, *histogram)
        if column.kind == "date":
            axes.xaxis.set_major_locator(MaxNLocator(3, integer=True))
            axes.xaxis.set_major_formatter(lambda day, _: str(np.datetime64(int(day), "D")))

    description = f"Histograms of {plots.label(column.name, 80)} in both samples. {caption}"
    caption += " The outer bars take in the tails."
    x = "Length in characters" * (column.kind == "text")
    body = plots.plot(draw, description, x, "Share of rows", 2.3)
    return Figure(column.name, body, caption, [Key("fill", before), Key("line-0", after)])


def _shares(column: ColumnDrift) -> Table:
    bins = sorted(column.psi.bins, key=lambda each: -abs(each.current - each.reference))
    shown = bins[:_CATEGORIES_SHOWN]
    scale = Scale(share for each in shown for share in each[1:])
    rows: Rows = [
        [
            str(each.label),
            Cell(style="pair", marks=[scale.bar(each.reference), scale.bar(each.current)]),
            f"{percent(each.reference, 2)} → {percent(each.current, 2)}",
        ]
        for each in shown
    ]
    heading = "Value" if len(shown) == len(bins) else "Largest changes"
    return Table([heading, "", "Share of rows"], rows)
