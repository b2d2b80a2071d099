"""k-means for each number of clusters, and how far to believe each."""

import warnings
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.exceptions import ConvergenceWarning

from plainfit._runtime.arrays import Floats
from plainfit._runtime.progress import Advance
from plainfit.cluster import KMeans
from plainfit.metrics import pairwise_distances, silhouette_score
from plainfit.stats.verdicts import silhouette_verdict
from plainfit.workflow.clusters.chance import Groupless

CLOUDS = 8
_STARTS, _STARTS_ON_A_COPY, _RESAMPLES = 10, 3, 5
_SILHOUETTE_ROWS, _CLOUD_ROWS = 3000, 600
_DEVIATIONS, _LEAST_MARGIN, _MOST_BEYOND_ALL = 3.0, 0.025, 0.06
_PERFECT = 0.99
_TINY_SHARE = 0.005


class Trial(NamedTuple):
    """One number of clusters.

    chance : the silhouette that rows with no groups seldom pass.
    stability : the mean adjusted Rand index between these clusters and those of resampled rows.
    explained : the share of the scaled columns' variance that lies between the clusters.
    verdict : "none" up to `chance`; beyond it, the silhouette's band.
    """

    k: int
    silhouette: float
    chance: float
    stability: float
    explained: float
    verdict: str


def sweep(
    points: Floats, category_axes: list[slice], ks: Sequence[int], seed: int, advance: Advance
) -> tuple[list[Trial], dict[int, Floats]]:
    """A trial and the centres for each k, from shuffled points. Advances CLOUDS + len(ks) times."""
    random = np.random.default_rng(seed)
    chances = _chance_silhouettes(points, category_axes, ks, random, advance)
    distances = pairwise_distances(points[:_SILHOUETTE_ROWS])
    total = points.var(axis=0).sum() * len(points)
    trials, centres = [], {}
    for k, chance in zip(ks, chances.tolist(), strict=True):
        model = fit(points, KMeans(k, n_init=_STARTS, random_state=seed))
        score = _silhouette(distances, model.labels_)
        stability = float(np.mean([_agreement(points, model, random) for _ in range(_RESAMPLES)]))
        if np.count_nonzero(~are_tiny(np.bincount(model.labels_))) < 2:
            chance = 1.0  # Any cloud can be split into its outliers and the rest.
        verdict = silhouette_verdict(score).verdict if score > chance else "none"
        trials.append(
            Trial(k, score, chance, stability, float(1 - model.inertia_ / total), verdict)
        )
        centres[k] = model.cluster_centers_
        advance()
    return trials, centres


def are_tiny(sizes: NDArray[Any]) -> NDArray[np.bool_]:
    """Which clusters are only a few stray rows."""
    return np.asarray(sizes <= max(2, _TINY_SHARE * sizes.sum() * min(1, 10 / len(sizes))))


def best(trials: list[Trial]) -> Trial:
    """The highest silhouette of those that show structure; failing that, of all."""
    return max(trials, key=lambda trial: (trial.verdict != "none", trial.silhouette))


def fit(points: Floats, model: KMeans, weights: Any = None) -> KMeans:
    """A resample may have fewer distinct rows than clusters, which then lowers its scores."""
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return model.fit(points, sample_weight=weights)


def _chance_silhouettes(
    points: Floats,
    category_axes: list[slice],
    ks: Sequence[int],
    random: np.random.Generator,
    advance: Advance,
) -> Floats:
    groupless, scores = Groupless(points, category_axes), []
    for _ in range(CLOUDS):
        cloud = groupless.draw(min(len(points), max(_CLOUD_ROWS, 10 * max(ks))), random)
        distances = pairwise_distances(cloud)
        models = (KMeans(k, n_init=_STARTS_ON_A_COPY, random_state=random) for k in ks)
        scores.append([_silhouette(distances, fit(cloud, each).labels_) for each in models])
        advance()
    margin = np.maximum(_DEVIATIONS * np.std(scores, axis=0, ddof=1), _LEAST_MARGIN)
    # With a long tail the scores jump between two values, and their deviation overstates the reach.
    ceiling = np.minimum(np.max(scores, axis=0) + _MOST_BEYOND_ALL, _PERFECT)
    return np.asarray(np.minimum(np.mean(scores, axis=0) + margin, ceiling))


def _silhouette(distances: Floats, labels: NDArray[Any]) -> float:
    """Of the first rows, whose distances these are."""
    labels = labels[: len(distances)]
    if labels.min() == labels.max():
        return 0.0
    return silhouette_score(distances, labels, metric="precomputed")


def _agreement(points: Floats, model: KMeans, random: np.random.Generator) -> float:
    draws = np.bincount(random.integers(len(points), size=len(points)), minlength=len(points))
    again = KMeans(model.n_clusters, n_init=_STARTS_ON_A_COPY, random_state=random)
    return adjusted_rand_index(model.labels_, fit(points, again, draws).labels_)


def adjusted_rand_index(first: NDArray[Any], second: NDArray[Any]) -> float:
    """How many pairs of rows two labelings both keep together: 1 if all, and 0 at chance."""

    def pairs(labels: NDArray[Any]) -> float:
        sizes = np.bincount(labels)
        return float(sizes @ (sizes - 1) / 2)

    in_both = pairs(first * (second.max() + 1) + second)
    expected = pairs(first) * pairs(second) / pairs(np.zeros_like(first))
    most = (pairs(first) + pairs(second)) / 2
    return 1.0 if most == expected else (in_both - expected) / (most - expected)
