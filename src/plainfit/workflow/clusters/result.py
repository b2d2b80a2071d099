"""What `find_clusters` returns."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import polars as pl
from numpy.typing import NDArray

from plainfit._runtime.arrays import Floats
from plainfit.tables.raw import counted, quoted
from plainfit.workflow.clusters.profiles import Profile
from plainfit.workflow.clusters.sweep import Trial
from plainfit.workflow.finding import Finding, records
from plainfit.workflow.wording import joined, percent, shortened

_NOTABLE_DEVIATIONS = 0.5
_TRAITS, _LONGEST_NAME = 3, 40
_STABLE, _UNSTABLE = 0.9, 0.75
_STRUCTURES = {
    "weak": "weak structure: they are real, but loose",
    "reasonable": "reasonable structure",
    "strong": "strong structure: they lie well apart",
}


class Cluster(NamedTuple):
    """A cluster's number, from 1 for the largest, and a phrase for what sets it apart."""

    cluster: int
    rows: int
    share: float
    traits: str


class Projection(NamedTuple):
    """Some of the rows, and the centres, on the first two principal components.

    explained, leading : each component's share of the variance, and the column that weighs most.
    """

    points: Floats
    labels: NDArray[Any]
    centres: Floats
    explained: list[float]
    leading: list[str]


@dataclass(kw_only=True, repr=False)
class Clustering(Finding):
    """Clusters of a table's rows.

    Attributes
    ----------
    k, silhouette, stability, verdict
        Of the chosen clustering. The verdict is "none", "weak", "reasonable" or "strong".
    labels : polars.Series
        Each row's cluster, from 1 to k; null if it has none of the columns.
    features : list of str
    clusters : list of Cluster
    profiles : list of Profile
        The columns that differ most between the clusters first.
    sweep : list of Trial
    projection : Projection
    """

    k: int
    silhouette: float
    stability: float
    verdict: str
    labels: pl.Series
    features: list[str]
    clusters: list[Cluster]
    profiles: list[Profile]
    sweep: list[Trial]
    projection: Projection

    def as_json(self) -> dict[str, Any]:
        clusters = [
            cluster._asdict() | {"profile": {p.column: p.values[place] for p in self.profiles}}
            for place, cluster in enumerate(self.clusters)
        ]
        return {
            "rows": len(self.labels),
            "features": self.features,
            "k": self.k,
            "silhouette": self.silhouette,
            "stability": self.stability,
            "verdict": self.verdict,
            "clusters": clusters,
            "sweep": records(self.sweep),
        } | super().as_json()


def traits(profiles: list[Profile], place: int) -> str:
    """The columns in which one cluster is furthest from the rest."""
    ranked = sorted(profiles, key=lambda each: -abs(each.deviations[place]))[:_TRAITS]
    notable = [each for each in ranked if abs(each.deviations[place]) >= _NOTABLE_DEVIATIONS]
    return ", ".join(_trait(each, place) for each in notable) or "near the average throughout"


def _trait(profile: Profile, place: int) -> str:
    name, value = shortened(profile.column, _LONGEST_NAME), profile.shown[place]
    if profile.kind == "category":
        return f"{name} {value}"
    words = ("early", "late") if profile.kind == "date" else ("low", "high")
    return f"{words[profile.deviations[place] > 0]} {name} ({value})"


def verdict_in_words(trial: Trial, was_swept: bool) -> str:
    score = f"a silhouette of {trial.silhouette:.2f}"
    if trial.verdict != "none":
        return (
            f"The rows fall into {trial.k} clusters, with {_STRUCTURES[trial.verdict]}. They have "
            f"{score}, where rows with no groups would reach up to {trial.chance:.2f}."
        )
    split = "This split, the best that was tried," if was_swept else "This split"
    cause = (
        "which is above chance but below 0.25, so the clusters overlap heavily"
        if trial.silhouette > trial.chance
        else f"and rows with no groups would reach up to {trial.chance:.2f}"
    )
    answer = (
        f"No real cluster structure was found, but the rows can be cut into {trial.k} segments."
    )
    return f"{answer} {split} has {score}, {cause}."


def summarise(trial: Trial, was_swept: bool, profiles: list[Profile], rows: int) -> list[str]:
    used = [each for each in profiles if each.is_used]
    names = joined([quoted(each.column) for each in used[:_TRAITS]])
    if trial.stability >= _STABLE:
        fate = "nearly the same clusters"
    else:
        fate = "similar clusters" if trial.stability >= _UNSTABLE else "different clusters"
    return [
        verdict_in_words(trial, was_swept),
        f"The clusters account for {percent(trial.explained, 2)} of the variation in "
        f"{counted(len(used), 'column')} of {rows:,} rows, and differ most in {names}. Resampling "
        f"the rows gives {fate} (stability {trial.stability:.2f}, out of 1).",
    ]


def is_unstable(trial: Trial) -> bool:
    return trial.stability < _UNSTABLE
