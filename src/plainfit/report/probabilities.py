"""How good a classifier's probabilities are."""

from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import NDArray

from plainfit._runtime.arrays import Floats
from plainfit.metrics import precision_recall_curve, roc_curve
from plainfit.report import plots
from plainfit.report.page import Figure, Figures, Key, Section
from plainfit.tables.raw import quoted
from plainfit.workflow.results import Evaluation
from plainfit.workflow.wording import percent

_MOST_CURVES = 5
_FEWEST_BINS, _MOST_BINS, _ROWS_A_BIN = 4, 10, 25
_Z = 1.96


class _Claim(NamedTuple):
    """Something that the model gave each row a probability of, and whether it came true."""

    name: str
    probability: Floats
    is_true: NDArray[np.bool_]
    weights: Floats


def probability_section(result: Evaluation) -> list[Section]:
    truth, predicted, probabilities, weights = result.predictions
    if probabilities is None:
        return []
    weights = np.ones(len(truth)) if weights is None else weights
    sizes = np.bincount(truth, weights, len(result.classes))
    if np.count_nonzero(sizes) < 2:
        return []

    def of_class(place: Any) -> _Claim:
        return _Claim(str(result.classes[place]), probabilities[:, place], truth == place, weights)

    if result.decision:
        claims = [claim := of_class(result.classes.index(result.decision.positive))]
        other = result.classes[result.classes.index(result.decision.positive) == 0]
        subject = f"that {quoted(result.target)} is {quoted(claim.name)}"
        keys = f"Actually {other if len(sizes) == 2 else 'another'}", f"Actually {claim.name}"
        text = f"These plots are about the probability {subject}, at every threshold."
    else:
        common = np.argsort(-sizes, kind="stable")[: min(_MOST_CURVES, np.count_nonzero(sizes))]
        claims = list(map(of_class, common))
        claim = _Claim(
            "", probabilities[np.arange(len(truth)), predicted], truth == predicted, weights
        )
        subject, keys = "of the predicted class", ("Wrong", "Right")
        which = "class" if len(common) == len(sizes) else f"of the {len(common)} commonest classes"
        text = f"The curves hold each {which} against all the others."
    if not claims[0].is_true.any():
        return []
    threshold = result.decision.threshold if result.decision else None
    figures = [
        _roc(claims, threshold),
        _precision_recall(claims, threshold),
        _calibration(claim, subject),
        _spread(claim, subject, keys, threshold),
    ]
    return [Section("How good the probabilities are", [text, Figures(figures)])]


def _curves(
    axes: Axes, curves: list[tuple[Floats, Floats]], point: tuple[float, float] | None
) -> None:
    for place, curve in enumerate(curves):
        axes.plot(*plots.thinned(*curve), **plots.line(place))
    if point:
        axes.plot(*point, "o", markersize=6, color=plots.INK)
    axes.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
    plots.as_percent(axes.xaxis, axes.yaxis)


def _keys(claims: list[_Claim]) -> list[Key]:
    return [Key(f"line-{i}", each.name) for i, each in enumerate(claims)] * (len(claims) > 1)


def _share(of: NDArray[np.bool_], among: NDArray[np.bool_], weights: Floats) -> float:
    return float(weights[of & among].sum() / total) if (total := weights[among].sum()) else np.nan


def _roc(claims: list[_Claim], threshold: float | None) -> Figure:
    curves = [roc_curve(c.is_true, c.probability, sample_weight=c.weights)[:2] for c in claims]
    _, probability, is_true, weights = claims[0]
    point = None
    if threshold is not None:
        is_called = probability > threshold
        point = _share(is_called, ~is_true, weights), _share(is_called, is_true, weights)

    def draw(axes: Axes) -> None:
        plots.guide(axes, (0, 0), 1)
        _curves(axes, curves, point)

    areas = ", ".join(f"{np.trapezoid(y, x):.2f}" for x, y in curves)
    body = plots.plot(
        draw, f"ROC curves, with areas of {areas}.", "False positive rate", "True positive rate"
    )
    caption = "Nearer the top left is better; guessing follows the diagonal."
    dot = " The dot is the model's threshold." * bool(point)
    return Figure("ROC curve", body, caption + dot, _keys(claims))


def _precision_recall(claims: list[_Claim], threshold: float | None) -> Figure:
    found = (
        precision_recall_curve(c.is_true, c.probability, sample_weight=c.weights) for c in claims
    )
    # The last point predicts no row, so its precision of 1 is only a convention.
    curves = [(recall, np.append(precision[:-1], precision[-2])) for precision, recall, _ in found]
    _, probability, is_true, weights = claims[0]
    point, usual = None, float(np.average(is_true, weights=weights))
    if threshold is not None:
        is_called = probability > threshold
        point = _share(is_called, is_true, weights), _share(is_true, is_called, weights)

    def draw(axes: Axes) -> None:
        if point:
            plots.guide(axes, (0, usual), 0)
        _curves(axes, curves, point)

    halfway = ", ".join(percent(y[x >= 0.5].max(), 2) for x, y in curves)
    description = f"Precision against recall. At half the recall, precision reaches {halfway}."
    body = plots.plot(draw, description, "Recall", "Precision")
    guess = f"; guessing stays at {percent(usual, 2)}" * bool(point)
    return Figure(
        "Precision and recall", body, f"Nearer the top right is better{guess}.", _keys(claims)
    )


def _calibration(claim: _Claim, subject: str) -> Figure:
    _, probability, is_true, weights = claim
    n_bins = int(np.clip(len(probability) // _ROWS_A_BIN, _FEWEST_BINS, _MOST_BINS))
    bins = np.minimum(probability * n_bins, n_bins - 1).astype(np.intp)
    totals = np.bincount(bins, weights)
    total, said, seen, squares = (
        np.bincount(bins, weights * each)[totals > 0].astype(float)
        for each in (1, probability, is_true, weights)
    )
    said, seen, rows = said / total, seen / total, total**2 / squares
    # Wilson's interval, which stays honest in a bin with few rows.
    centre = (seen + _Z**2 / (2 * rows)) / (1 + _Z**2 / rows)
    reach = (
        _Z * np.sqrt(np.abs(seen * (1 - seen)) / rows + (_Z / (2 * rows)) ** 2) / (1 + _Z**2 / rows)
    )

    def draw(axes: Axes) -> None:
        plots.guide(axes, (0, 0), 1)
        axes.vlines(said, centre - reach, centre + reach, color=plots.COLOURS[0], alpha=0.35)
        axes.plot(said, seen, "o", markersize=5, color=plots.COLOURS[0])
        _curves(axes, [], None)

    gap = f"{100 * np.average(np.abs(said - seen), weights=total):.1f} points"
    body = plots.plot(
        draw, f"Calibration plot, with a mean gap of {gap}.", "Predicted probability", "Came true"
    )
    caption = (
        f"Rows grouped by the probability {subject}. On the diagonal, it means what it says. The "
        f"mean gap is {gap}; lines are 95% intervals."
    )
    return Figure("Calibration", body, caption)


def _spread(claim: _Claim, subject: str, names: tuple[str, str], threshold: float | None) -> Figure:
    _, probability, is_true, weights = claim
    edges = np.linspace(0, 1, 21)
    counts = [
        np.histogram(probability[rows], edges, weights=weights[rows])[0]
        for rows in (~is_true, is_true)
    ]

    def draw(axes: Axes) -> None:
        plots.shares(axes, edges, *(each / (each.sum() or 1) for each in counts))
        if threshold is not None:
            axes.axvline(threshold, color=plots.INK, linewidth=0.9, linestyle=(0, (2, 2)))
        plots.as_percent(axes.xaxis)

    description = f"Histograms of the probability {subject}, where it came true and where not."
    body = plots.plot(draw, description, "Predicted probability", "Share of each group")
    caption = f"The probability {subject}. The less the two groups overlap, the better."
    return Figure(
        "How sure the model is", body, caption, [Key("fill", names[0]), Key("line-0", names[1])]
    )
