"""A regression's errors."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import NDArray
from scipy.special import ndtri

from plainfit._runtime.arrays import Floats
from plainfit.report import plots
from plainfit.report.page import Figure, Figures, Section, Table
from plainfit.workflow.results import Evaluation
from plainfit.workflow.wording import number, percent

_MOST_DOTS, _WORST_KEPT = 1500, 15
_MOST_BINS, _ROWS_A_BIN = 12, 15
_RESIDUAL = "Residual (actual − predicted)"


def residual_sections(result: Evaluation) -> list[Section]:
    truth, predicted = (np.asarray(each, float) for each in result.predictions[:2])
    residuals = truth - predicted
    shown = np.random.default_rng(0).permutation(len(truth))[:_MOST_DOTS]
    shown = np.union1d(shown, np.abs(residuals).argsort()[-_WORST_KEPT:])
    text = "A residual is the actual value less the predicted one."
    if len(shown) < len(truth):
        text += f" The dots are {_MOST_DOTS:,} random rows, and the {_WORST_KEPT} worst."
    figures = [
        _against_truth(predicted[shown], truth[shown]),
        _against_prediction(predicted, residuals, shown),
        _histogram(residuals),
        _against_normal(residuals),
    ]
    sections = [Section("Where it is wrong", [text, Figures(figures)])]
    if result.coverage:
        rows = [[percent(c.level), percent(c.covered), number(c.width)] for c in result.coverage]
        text = "How often the intervals of plainfit predict --interval held these rows' values."
        table = Table(["Promised", "Held", "Mean width"], rows, style="narrow")
        sections.append(Section("Prediction intervals", [text, table]))
    return sections


def _against_truth(predicted: Floats, truth: Floats) -> Figure:
    def draw(axes: Axes) -> None:
        plots.dots(axes, predicted, truth)
        plots.guide(axes, (truth.mean(), truth.mean()), 1)

    span = f"{number(truth.min())} to {number(truth.max())}"
    description = f"Scatter plot of actual values, from {span}, against predicted ones."
    body = plots.plot(draw, description, "Predicted", "Actual")
    return Figure("Actual against predicted", body, "A perfect model's dots lie on the diagonal.")


def _against_prediction(predicted: Floats, residuals: Floats, shown: NDArray[Any]) -> Figure:
    n_bins = int(np.clip(len(predicted) // _ROWS_A_BIN, 1, _MOST_BINS))
    edges = np.quantile(predicted, np.linspace(0, 1, n_bins + 1)[1:-1])
    sizes = np.bincount(bins := edges.searchsorted(predicted))
    x, y = (
        np.bincount(bins, each)[sizes > 0] / sizes[sizes > 0] for each in (predicted, residuals)
    )

    def draw(axes: Axes) -> None:
        plots.dots(axes, predicted[shown], residuals[shown])
        plots.guide(axes, (x[0], 0), 0)
        axes.plot(x, y, color=plots.INK)

    span = f"{number(y.min(), 2)} to {number(y.max(), 2)}"
    description = f"Scatter plot of residuals against predictions. Their mean runs from {span}."
    caption = (
        "The line is their local mean. A bend shows a pattern that the model missed; a funnel, "
        "errors that grow with the value."
    )
    return Figure("Residuals", plots.plot(draw, description, "Predicted", _RESIDUAL), caption)


def _histogram(residuals: Floats) -> Figure:
    low, first, last, high = np.quantile(residuals, [0.005, 0.05, 0.95, 0.995])
    pad = 1e-9 * max(abs(low), abs(high)) or 1.0
    edges = np.linspace(low - pad, high + pad, int(np.clip(np.sqrt(len(residuals)), 5, 40)) + 1)
    counts = np.histogram(residuals.clip(low, high), edges)[0]

    def draw(axes: Axes) -> None:
        axes.stairs(counts / len(residuals), edges, fill=True, color="#9cc8e6")
        axes.axvline(0, color=plots.INK, linewidth=0.9)
        axes.grid(False, axis="x")
        plots.as_percent(axes.yaxis)

    caption = f"Nine in ten lie between {number(first, 3)} and {number(last, 3)}."
    body = plots.plot(draw, f"Histogram of the residuals. {caption}", _RESIDUAL, "Share of rows")
    return Figure("The size of the errors", body, f"{caption} The outer bars take in the tails.")


def _against_normal(residuals: Floats) -> Figure:
    ordered = np.sort(residuals)
    normal = ndtri((np.arange(len(ordered)) + 0.5) / len(ordered))
    kept = np.unique(
        normal.searchsorted(np.linspace(normal[0], normal[-1], 150)).clip(0, len(normal) - 1)
    )
    first, middle, third = np.quantile(ordered, [0.25, 0.5, 0.75])

    def draw(axes: Axes) -> None:
        plots.dots(axes, normal[kept], ordered[kept])
        plots.guide(axes, (0, middle), (third - first) / (2 * ndtri(0.75)))

    span = f"{number(ordered[0], 3)} to {number(ordered[-1], 3)}"
    description = f"Normal quantile plot of the residuals, which run from {span}."
    caption = "Ends that leave the line mean more large errors than a bell curve would give."
    body = plots.plot(draw, description, "Normal quantile", _RESIDUAL)
    return Figure("Against a bell curve", body, caption)
