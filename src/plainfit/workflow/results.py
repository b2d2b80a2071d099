"""What `train` and `evaluate` find out, as plain data for the terminal, JSON and the report."""

import math
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from numpy.typing import NDArray

from plainfit._runtime.arrays import Floats
from plainfit.tables.account import Account
from plainfit.tables.raw import Note
from plainfit.workflow.call import Call

_GRAVEST = (
    "leak",
    "no_signal",
    "too_good",
    "worse",
    "unseen_classes",
    "coverage",
    "split",
    "few_rows",
)


def gravest_first(notes: list[Note]) -> list[Note]:
    """Each note once, led by those that put the scores in doubt."""
    distinct = {note.message: note for note in notes}.values()
    return sorted(distinct, key=lambda note: (*_GRAVEST, note.kind).index(note.kind))


class Score(NamedTuple):
    """A score on held-out rows, its 95% interval, and the baseline's score on the same rows."""

    value: float
    low: float
    high: float
    baseline: float


class Predictions(NamedTuple):
    """The scored rows.

    truth, predicted : numbers; or for classes, indices into the result's `classes`.
    probabilities : (n_rows, n_classes), or None for numbers.
    """

    truth: NDArray[Any]
    predicted: NDArray[Any]
    probabilities: Floats | None
    weights: Floats | None


class Candidate(NamedTuple):
    """One line of the comparison: the baseline, a family at its best settings, or the blend.

    loss, std_error : out of fold, in the result's `metric`.
    share : its weight in the final model, from 0 to 1.
    """

    name: str
    settings: str
    loss: float
    std_error: float
    share: float


class Skipped(NamedTuple):
    """A family that was not tried, or not on every row, and a sentence that says why."""

    family: str
    reason: str


class Importance(NamedTuple):
    """How much the held-out loss (log loss or RMSE) rises when a column is shuffled."""

    column: str
    rise: float
    low: float
    high: float


class Coefficient(NamedTuple):
    """A term in its column's own units, with a 95% interval. The intercept has no `vif`."""

    term: str
    estimate: float
    low: float
    high: float
    p_value: float
    vif: float | None


class Coefficients(NamedTuple):
    """An unpenalised linear fit. `meaning` says how to read the terms, or why there are none."""

    meaning: str
    terms: list[Coefficient]
    are_log_odds: bool = False


class Decision(NamedTuple):
    """With two classes: `positive` is predicted where its probability exceeds `threshold`."""

    positive: Any
    threshold: float
    cost_fp: float | None = None
    cost_fn: float | None = None


class Coverage(NamedTuple):
    """The share of held-out rows inside their `level` prediction intervals, and the mean width."""

    level: float
    covered: float
    width: float


@dataclass(kw_only=True)
class Evaluation:
    """How a model did on rows that it had not seen.

    Attributes
    ----------
    task : "classification" or "regression"
    model : a family's name, "blend" or "baseline"
    scores : dict of Score
        Those of `choices.METRICS` that apply. One that the rows leave undefined is absent.
    beats_baseline : whether the squared error is below the baseline's by more than chance.
    warnings : every note, the gravest first: kinds "leak" and "no_signal" lead.
    account : how the table was read.
    importances : the largest first. Empty unless a report or `explain=True` asked for them.
    call : the Python that gives this result.
    roles : the column, or None, for each of "weight", "time" and "group".
    model_source : the path of the model's file, if `evaluate` was given one.
    """

    task: str
    model: str
    target: str
    features: list[str]
    rows: int
    classes: list[Any]
    scores: dict[str, Score]
    beats_baseline: bool
    predictions: Predictions
    decision: Decision | None
    coverage: list[Coverage]
    warnings: list[Note]
    account: Account
    call: Call
    roles: dict[str, str | None] = field(default_factory=dict)
    model_source: str | None = None
    importances: list[Importance] = field(default_factory=list)

    @property
    def held_out_rows(self) -> int:
        return len(self.predictions.truth)

    def as_json(self) -> dict[str, Any]:
        """What `--json` prints. It holds no row of the table."""
        names = "task", "model", "target", "features", "rows", "held_out_rows", "classes"
        scores = self.scores.items()
        found = {name: getattr(self, name) for name in names} | {
            "scores": {name: score.value for name, score in scores},
            "intervals": {name: [score.low, score.high] for name, score in scores},
            "baseline_scores": {name: score.baseline for name, score in scores},
            "beats_baseline": self.beats_baseline,
            **self.roles,
            **(self.decision._asdict() if self.decision else {}),
            "coverage": self.coverage,
            "importances": self.importances,
            "warnings": self.warnings,
        }
        return dict(_plain(found))


@dataclass(kw_only=True)
class Training(Evaluation):
    """An `Evaluation` on the held-out rows, and how the model was chosen without them.

    Attributes
    ----------
    split, validation : a phrase each for how rows were held out ("a random fifth of the rows")
        and how the candidates were compared ("5-fold cross-validation on 712 rows").
    metric : what the candidates were compared by, such as "log_loss" or "rmse".
    comparison : the best first, with "baseline" among them.
    is_calibrated : whether the probabilities were recalibrated.
    left_out : why each unused column was left out.
    coefficients : if they were asked for as `importances` are, and a linear model was compared.
    """

    split: str
    validation: str
    metric: str
    comparison: list[Candidate]
    skipped: list[Skipped]
    is_calibrated: bool
    left_out: dict[str, str]
    seed: int
    coefficients: Coefficients | None = None

    def as_json(self) -> dict[str, Any]:
        names = "split", "validation", "metric", "comparison", "skipped", "is_calibrated"
        own = {name: getattr(self, name) for name in (*names, "left_out", "seed", "coefficients")}
        return super().as_json() | dict(_plain(own))


def _plain(value: Any) -> Any:
    """With named tuples as dicts, and None for a number that is not finite."""
    if hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_plain(item) for item in value]
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    return value
