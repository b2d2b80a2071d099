"""The report of `cluster`."""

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
    Section,
    Table,
    Tile,
)
from plainfit.tables.raw import quoted
from plainfit.workflow.clusters.profiles import Profile
from plainfit.workflow.clusters.result import Clustering
from plainfit.workflow.wording import file_name, percent

_CLUSTERS_A_TABLE, _MOST_PROFILE_CELLS = 8, 4000
_SHADE_STEPS = (0.25, 0.75, 1.5)
_BANDS = {"weak": (0.25, 0.5), "reasonable": (0.5, 0.7), "strong": (0.7, 1.0)}
_MOST_NUMBERED_CENTRES = 30


def clusters_page(found: Clustering) -> Page:
    tiles = [
        Tile("Clusters", str(found.k), f"in {found.labels.count():,} rows"),
        Tile("Structure", found.verdict.capitalize(), f"silhouette {found.silhouette:.2f}"),
        Tile("Stability", f"{found.stability:.2f}", "1 if resampling changes nothing"),
    ]
    sections = [_sizes(found), _profiles(found), _evidence(found)]
    title = f"Clusters in {file_name(found.accounts[0].file)}"
    return Page(
        "Cluster report",
        title,
        found.warnings,
        found.summary,
        tiles,
        sections,
        found.call,
        found.accounts,
    )


def _sizes(found: Clustering) -> Section:
    rows: Rows = [
        [
            Cell(str(each.cluster), style="strong"),
            Cell(f"{each.rows:,}", percent(each.share, 2)),
            each.traits,
        ]
        for each in found.clusters
    ]
    table = Table(["Cluster", "Rows", "What sets it apart"], rows, (2,), "numbered")
    return Section("The clusters", [table])


def _profiles(found: Clustering) -> Section:
    shown = found.profiles[: _MOST_PROFILE_CELLS // found.k]
    text = (
        "Each cluster's mean, or its commonest category, in the columns' own units. The columns "
        "that differ most come first, and darker cells lie further from the average."
    )
    if len(shown) < len(found.profiles):
        text += f" These are {len(shown):,} of {len(found.profiles):,}; --json has them all."
    groups = np.array_split(np.arange(found.k), -(-found.k // _CLUSTERS_A_TABLE))
    tables = [
        Table(
            [
                "Column",
                *(f"Cluster {place + 1}" if len(group) < 4 else str(place + 1) for place in group),
                "All",
            ],
            [_profile_row(profile, group.tolist()) for profile in shown],
            style="grid short profiles",
            open_rows=20 if len(groups) == 1 else 8,
        )
        for group in groups
    ]
    keys = Legend([Key("blue-2", "Below average"), Key("warm-2", "Above average")])
    return Section("Profiles", [text, keys, *tables])


def _profile_row(profile: Profile, places: list[int]) -> list[Cell]:
    def cell(place: int) -> Cell:
        deviation = profile.deviations[place]
        step = sum(abs(deviation) >= each for each in _SHADE_STEPS)
        shade = f"{'warm' if deviation > 0 else 'blue'}-{step}" if step else "shade-0"
        return Cell(profile.shown[place], style=shade + " label" * (profile.kind == "category"))

    name = Cell(profile.column, "" if profile.is_used else "not used to cluster")
    return [name, *map(cell, [*places, -1])]


def _evidence(found: Clustering) -> Section:
    text = (
        "The silhouette says how much nearer rows are to their own cluster than to the next, up to "
        "1. k-means will cut any cloud of rows into pieces, so it counts only above chance: the "
        "score of made-up rows with the same correlations and skew, but no groups."
    )
    rows = [
        [
            Cell(cell, style="strong" * (trial.k == found.k))
            for cell in (
                str(trial.k),
                *(f"{each:.2f}" for each in (trial.silhouette, trial.chance, trial.stability)),
                trial.verdict,
            )
        ]
        for trial in found.sweep
    ]
    header = ["k", "Silhouette", "Chance", "Stability", "Structure"]
    figures = Figures([_map(found), *([_sweep(found)] if len(rows) > 1 else [])])
    return Section("Are the clusters real?", [text, figures, Table(header, rows, (4,), "numbered")])


def _map(found: Clustering) -> Figure:
    view = found.projection
    points, centres, is_flat = view.points, view.centres, len(view.explained) == 1
    if is_flat:
        heights = np.random.default_rng(0).uniform(-1, 1, len(points))
        points, centres = np.column_stack([points, heights]), np.pad(centres, ((0, 0), (0, 1)))

    def draw(axes: Axes) -> None:
        for place, centre in enumerate(centres):
            colour = plots.COLOURS[place % len(plots.COLOURS)]
            x, y = points[view.labels == place].T
            plots.dots(axes, x, y, colour)
            if place < _MOST_NUMBERED_CENTRES:
                disc = {"boxstyle": "circle,pad=0.25", "facecolor": "white", "edgecolor": colour}
                axes.annotate(str(place + 1), centre, ha="center", va="center", bbox=disc)
        if is_flat:
            axes.set_yticks([])

    x, y = [f"Component {i} ({percent(s, 2)})" for i, s in enumerate(view.explained, 1)] + [
        ""
    ] * is_flat
    caption = (
        f"{len(points):,} rows on the principal components, which show "
        f"{percent(min(1, sum(view.explained)), 2)} of the variation. Across, "
        f"{quoted(view.leading[0])} weighs most"
        f"{'.' if is_flat else f'; upwards, {quoted(view.leading[1])}.'}"
    )
    description = f"Scatter plot of {found.k} clusters, whose structure is {found.verdict}."
    return Figure("A map of the rows", plots.plot(draw, description, x, y), caption)


def _sweep(found: Clustering) -> Figure:
    ks, scores, chances = np.array([trial[:3] for trial in found.sweep]).T

    def draw(axes: Axes) -> None:
        axes.grid(False)
        for depth, (name, (low, high)) in enumerate(_BANDS.items(), 1):
            axes.axhspan(low, high, color=plots.COLOURS[0], alpha=0.045 * depth, linewidth=0)
            across = axes.get_yaxis_transform()
            axes.text(
                0.99, high - 0.06, name, transform=across, ha="right", color=plots.SOFT, size=8
            )
        axes.plot(ks, chances, **plots.line(1))
        axes.plot(ks, scores, marker="o", **plots.line(0))
        axes.plot(found.k, found.silhouette, "o", markersize=10, fillstyle="none", color=plots.INK)
        axes.set(ylim=(min(0, scores.min()), 1.04), yticks=[0, 0.25, 0.5, 0.7, 1])
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))

    description = f"Silhouette by number of clusters. It is {found.silhouette:.2f} at {found.k}."
    return Figure(
        "Choosing the number of clusters",
        plots.plot(draw, description, "Number of clusters, k", "Silhouette", 2.6),
        "The ring marks the choice: the highest silhouette that shows structure, or else of all.",
        [Key("line-0", "This table"), Key("line-1", "Chance")],
    )
