"""What `train` and `evaluate` find out, as plain data for the terminal, JSON and the report."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from numpy.typing import NDArray

from plainfit._runtime.arrays import Floats
from plainfit.tables.account import Account
from plainfit.tables.raw import Note
from plainfit.workflow.call import Call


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
        "accuracy", "balanced_accuracy", "log_loss" and "brier"; with two classes also "roc_auc",
        "average_precision", "precision", "recall", "f1" and, given costs, "cost" (the mean for a
        row). For numbers "r2", "rmse" and "mae". A score that the rows leave undefined is absent.
    beats_baseline : whether the loss is below the baseline's by more than chance.
    warnings : every note, the gravest first: kinds "leak" and "no_signal" lead.
    account : how the table was read.
    importances : the largest first. Empty unless a report or `explain=True` asked for them.
    call : the Python that gives this result.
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
    importances: list[Importance] = field(default_factory=list)

    @property
    def held_out_rows(self) -> int:
        return len(self.predictions.truth)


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
