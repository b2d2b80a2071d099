"""`find_clusters`."""

from collections.abc import Collection
from itertools import compress
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from plainfit._data.parameters import check_integer
from plainfit._runtime.arrays import Floats
from plainfit._runtime.progress import progress_bar
from plainfit.cluster import KMeans
from plainfit.decomposition import PCA
from plainfit.tables.account import how_read
from plainfit.tables.raw import RawTable, ReadOptions, counted, listed, log_notes
from plainfit.tables.sources import open_table
from plainfit.tables.spelling import as_names
from plainfit.workflow.call import Call
from plainfit.workflow.clusters.profiles import profile
from plainfit.workflow.clusters.result import (
    Cluster,
    Clustering,
    Projection,
    is_unstable,
    summarise,
    traits,
)
from plainfit.workflow.clusters.space import Space, make_space
from plainfit.workflow.clusters.sweep import CLOUDS, Trial, are_tiny, best, fit, sweep
from plainfit.workflow.finding import table_arguments

MOST_CLUSTERS = 200
_SWEPT_ROWS, _SWEPT_CELLS, _FEWEST_SWEPT_ROWS = 10_000, 1_000_000, 2000
_ROWS_A_CLUSTER = 4
_PROJECTED_ROWS = 1500
_MOST_DESCRIBING_LABELS = 1000


def find_clusters(
    table: Any,
    *,
    k: int | None = None,
    max_k: int = 10,
    features: Collection[str] = (),
    drop: Collection[str] = (),
    seed: int = 0,
    verbose: int = 0,
    encoding: str | None = None,
    sheet: str | int | None = None,
    decimal: str | None = None,
    date_order: str | None = None,
    categorical: Collection[str] = (),
) -> Clustering:
    """Group a table's rows by k-means on scaled columns, and say whether the groups are real.

    Parameters
    ----------
    table : a path, a pandas, Polars or Arrow frame, or a dict of columns
    k : int, optional
        The number of clusters. By default, the one from 2 to `max_k` with the best silhouette.
    max_k : int, default=10
    features : list of str, optional
        Cluster on exactly these. By default, on the numbers that are not identifiers.
    drop : list of str, optional
    seed : int, default=0
    verbose : int, default=0
        1 shows progress.
    encoding, sheet, decimal, date_order, categorical
        As for `read_table`.

    Returns
    -------
    Clustering
        With each row's `labels`, the `verdict`, and the clusters' `profiles`.

    Examples
    --------
    >>> sizes = [start + step / 10 for start in (0, 40, 90) for step in range(30)]
    >>> found = find_clusters({"size": sizes})
    >>> found.k, found.verdict
    (3, 'strong')
    """
    options = ReadOptions(encoding, decimal, date_order, as_names(categorical), sheet)
    raw = open_table(table, options)
    found = cluster_table(raw, k, max_k, as_names(features), as_names(drop), seed, verbose)
    log_notes(found.warnings)
    return found


def cluster_table(
    table: RawTable,
    k: int | None,
    max_k: int,
    features: list[str],
    drop: list[str],
    seed: int,
    verbose: int,
) -> Clustering:
    settings = {"k": k, "max_k": max_k, "features": features, "drop": drop, "seed": seed}
    call = Call.of(find_clusters, **table_arguments(table=table), **settings)
    seed = check_integer("seed", seed, at_least=0)
    space = make_space(table, features, drop)
    is_fitted = space.rows_to_fit(table)
    fitted = _filled(space.points if is_fitted.all() else space.points[is_fitted])
    n_swept = max(_FEWEST_SWEPT_ROWS, min(_SWEPT_ROWS, _SWEPT_CELLS // fitted.shape[1]))
    drawn = np.random.default_rng(seed).permutation(len(fitted))[:n_swept]
    ks = _numbers_to_try(table, fitted[drawn], k, max_k)

    with progress_bar("Clustering", CLOUDS + len(ks) + 1, show=verbose) as advance:
        trials, starts = sweep(fitted[drawn], space.category_axes, ks, seed, advance)
        chosen = best(trials)
        model = fit(fitted, KMeans(chosen.k, init=starts[chosen.k]))
        labels, centres = _label_all_rows(space.points, is_fitted, model)
        advance()

    describing = [each for each in space.describing if each.n_unique() <= _MOST_DESCRIBING_LABELS]
    profiles = [profile(column, labels, chosen.k, True) for column in space.used]
    profiles += [profile(column, labels, chosen.k, False) for column in describing]
    profiles.sort(key=lambda each: (not each.is_used, -each.separation))
    sizes = np.bincount(labels + 1, minlength=chosen.k + 1)[1:].tolist()
    clusters = [
        Cluster(place + 1, size, size / sum(sizes), traits(profiles, place))
        for place, size in enumerate(sizes)
    ]
    _warn(table, chosen, clusters, is_last=k is None and chosen.k == max_k)
    numbers = pl.Series("cluster", labels + 1, pl.Int32)
    shown = drawn[:_PROJECTED_ROWS]
    return Clustering(
        k=chosen.k,
        silhouette=chosen.silhouette,
        stability=chosen.stability,
        verdict=chosen.verdict,
        labels=numbers.set(numbers == 0, None),
        features=space.used.columns,
        clusters=clusters,
        profiles=profiles,
        sweep=trials,
        projection=_project(space, fitted[shown], labels[is_fitted][shown], centres),
        summary=summarise(chosen, len(ks) > 1, profiles, sum(sizes)),
        warnings=table.notes,
        accounts=[how_read(table)],
        call=call,
    )


def _filled(points: Floats) -> Floats:
    is_missing = np.isnan(points)
    return np.where(is_missing, np.nanmean(points, axis=0), points) if is_missing.any() else points


def _numbers_to_try(table: RawTable, points: Floats, k: int | None, max_k: int) -> range:
    name, highest = ("max_k", max_k) if k is None else ("k", k)
    if check_integer(name, highest, at_least=2) > MOST_CLUSTERS:
        raise ValueError(f"{name} may be up to {MOST_CLUSTERS}. For more, use cluster.KMeans.")
    n_distinct = len({row.tobytes() for row in points})
    most = min(n_distinct, len(points) // (_ROWS_A_CLUSTER if k is None else 2))
    if most < (k or 2):
        raise table.error(
            f"{len(points):,} rows, of which {n_distinct:,} differ, are too few for {k or 2} "
            "clusters. Add rows or columns, or lower --k."
        )
    return range(k or 2, min(highest, most) + 1)


def _label_all_rows(
    points: Floats, is_fitted: NDArray[np.bool_], model: KMeans
) -> tuple[NDArray[np.intp], Floats]:
    """Labels from 0 for the largest cluster, or −1 for none; and the centres in that order."""
    centres, labels = model.cluster_centers_, np.full(len(points), -1, np.intp)
    labels[is_fitted] = model.labels_
    partial = np.flatnonzero(np.isnan(points).any(axis=1))
    is_present = ~np.isnan(points[partial])
    # The squared distance over the cells that are there, less a term that all centres share.
    distances = is_present @ (centres**2).T - 2 * np.nan_to_num(points[partial]) @ centres.T
    labels[partial] = np.where(is_present.any(axis=1), distances.argmin(axis=1), -1)
    order = np.argsort(-np.bincount(labels + 1, minlength=len(centres) + 1)[1:], kind="stable")
    return np.append(order.argsort(), -1)[labels], centres[order]


def _project(space: Space, points: Floats, labels: NDArray[Any], centres: Floats) -> Projection:
    pca = PCA(min(2, points.shape[1]), random_state=0).fit(points)
    leading = [space.axis_names[axis] for axis in np.abs(pca.components_).argmax(axis=1)]
    explained = pca.explained_variance_ratio_.tolist()
    return Projection(pca.transform(points), labels, pca.transform(centres), explained, leading)


def _warn(table: RawTable, trial: Trial, clusters: list[Cluster], is_last: bool) -> None:
    if trial.verdict == "none":
        message = (
            "Nothing shows that these clusters are separate groups, rather than slices of one "
            "cloud of rows. For more or fewer segments, pass --k."
        )
        table.note("no_structure", message)
    elif is_unstable(trial):
        table.note("unstable", "The clusters change when the rows are resampled. Try another --k.")
    elif is_last:
        table.note("max_k", f"{trial.k} was the most clusters tried. Raise --max-k to try more.")
    if tiny := list(compress(clusters, are_tiny(np.array([each.rows for each in clusters])))):
        rows = counted(sum(each.rows for each in tiny), "row")
        numbers = f"cluster{'s' * (len(tiny) > 1)} {listed(each.cluster for each in tiny)}"
        table.note(
            "outliers",
            f"Only {rows} fell in {numbers}. Such outliers can hide the groups among the other "
            "rows: correct or remove them, and cluster again.",
        )
