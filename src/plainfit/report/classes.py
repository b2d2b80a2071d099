"""A classifier's mistakes, class by class."""

import numpy as np

from plainfit._runtime.arrays import Floats
from plainfit.metrics import confusion_matrix
from plainfit.report.page import Block, Cell, Section, Table
from plainfit.report.probabilities import probability_section
from plainfit.tables.raw import quoted
from plainfit.workflow.results import Evaluation
from plainfit.workflow.wording import number, percent

_MOST_IN_A_MATRIX, _COMMONEST_MISTAKES = 10, 10
_MOST_UPRIGHT_NAMES = 4
_SHADE_STEPS = (0.02, 0.2, 0.5)


def class_sections(result: Evaluation) -> list[Section]:
    truth, predicted, _, weights = result.predictions
    names = list(map(str, result.classes))
    counts = confusion_matrix(truth, predicted, labels=range(len(names)), sample_weight=weights)
    is_pair = result.decision and len(names) == 2  # New rows may bring a third class.
    blocks = _two_classes(result, counts) if is_pair else _many_classes(names, counts)
    return [Section("Where it is right and wrong", blocks), *probability_section(result)]


def _cell(count: float, total: float, is_right: bool, note: str = "") -> Cell:
    step = sum(count >= each * total > 0 for each in _SHADE_STEPS)
    shade = f"{'blue' if is_right else 'warm'}-{step}" if step else "shade-0"
    return Cell(number(count), note, shade if count else "shade-0 quiet")


def _two_classes(result: Evaluation, counts: Floats) -> list[Block]:
    assert result.decision is not None
    positive = result.classes.index(result.decision.positive)
    order = positive, 1 - positive

    def cell(actual: int, predicted: int) -> Cell:
        is_right, side = actual == predicted, "positive" if predicted == positive else "negative"
        count, total = counts[actual, predicted], counts[actual].sum()
        share = f", {percent(count / total, 2)}" if total else ""
        return _cell(count, total, is_right, f"{str(is_right).lower()} {side}s{share}")

    header = ["", *(f"Predicted {result.classes[place]}" for place in order)]
    rows: list[list[str | Cell]] = [
        [f"Actually {result.classes[actual]}", *(cell(actual, each) for each in order)]
        for actual in order
    ]
    text = (
        f"The confusion matrix. The model predicts {quoted(result.decision.positive)} when its "
        f"probability is above {number(result.decision.threshold, 3)}. Shares are of each row."
    )
    return [text, Table(header, rows, style="grid two")]


def _many_classes(names: list[str], counts: Floats) -> list[Block]:
    text = (
        "The confusion matrix. Each row is an actual class and each column a predicted one; blue "
        "cells are right, and orange ones wrong."
    )
    if len(names) <= _MOST_IN_A_MATRIX:
        return [text, _matrix(names, counts), _by_class(names, counts)]
    common = np.sort(np.argsort(-counts.sum(axis=1), kind="stable")[: _MOST_IN_A_MATRIX - 1])
    chosen = np.eye(len(names))[:, common]
    pools = np.column_stack([chosen, 1 - chosen.sum(axis=1)])
    pooled = pools.T @ counts @ pools
    others = f"{len(names) - len(common):,} others"
    return [
        f"{text} It shows the {len(common)} commonest of {len(names):,} classes.",
        _matrix([*(names[place] for place in common), others], pooled, is_pooled=True),
        "The commonest mistakes:",
        _mistakes(names, counts),
        "Each class, from the one that is missed most often:",
        _by_class(names, counts),
    ]


def _matrix(names: list[str], counts: Floats, is_pooled: bool = False) -> Table:
    rows = [
        [Cell(name), *(_cell(count, row.sum(), i == j) for j, count in enumerate(row))]
        for i, (name, row) in enumerate(zip(names, counts, strict=True))
    ]
    if is_pooled:
        rows[-1][-1].style = "shade-0 quiet"  # It mixes right and wrong.
    is_crowded = len(names) > _MOST_UPRIGHT_NAMES
    heads = " short" if max(map(len, names)) <= 3 else " turned" * is_crowded
    return Table(["Actual ↓ Predicted →", *names], rows, style=f"grid{heads}")


def _mistakes(names: list[str], counts: Floats) -> Table:
    wrong = counts - np.diag(counts.diagonal())
    worst = np.argsort(-wrong, axis=None, kind="stable")[:_COMMONEST_MISTAKES]
    rows = [
        [names[i], names[j], number(wrong[i, j]), percent(wrong[i, j] / counts[i].sum(), 2)]
        for i, j in zip(*np.unravel_index(worst, wrong.shape), strict=True)
        if wrong[i, j]
    ]
    return Table(["Actually", "Predicted", "Rows", "Of the class"], rows, (1,))


def _by_class(names: list[str], counts: Floats) -> Table:
    actual = counts.sum(axis=1)
    with np.errstate(invalid="ignore"):
        recall, precision = counts.diagonal() / actual, counts.diagonal() / counts.sum(axis=0)
    order = recall.argsort(kind="stable") if len(names) > _MOST_IN_A_MATRIX else range(len(names))
    rows = [[names[i], number(actual[i]), percent(recall[i]), percent(precision[i])] for i in order]
    header = ["Class", "Rows", "Found (recall)", "Right when predicted (precision)"]
    return Table(header, rows, open_rows=10)
