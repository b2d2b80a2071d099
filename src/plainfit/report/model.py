"""The report of `train` and `evaluate`."""

from plainfit.report.classes import class_sections
from plainfit.report.explanation import explanation_sections
from plainfit.report.page import Block, Cell, Page, Rows, Scale, Section, Table, Tile
from plainfit.report.residuals import residual_sections
from plainfit.tables.raw import counted, quoted
from plainfit.workflow.choices import BASELINE, BLEND, CLASSIFICATION, METRICS
from plainfit.workflow.results import Candidate, Evaluation, Training
from plainfit.workflow.wording import file_name, joined, number, percent, score

_MODELS = {
    "forest": "a random forest",
    "tree": "a decision tree",
    "linear": "a linear model",
    "knn": "nearest neighbours",
    "svm": "a support vector machine",
    "kernel ridge": "kernel ridge regression",
    "spline": "a linear model with bends",
    "spline + forest": "a forest that corrects a linear model with bends",
    "bayes": "naive Bayes",
    BLEND: "an average of models",
    BASELINE: "the baseline itself",
}
_MEANINGS = {
    "accuracy": "The share of rows predicted right",
    "balanced_accuracy": "Accuracy, if all classes were equally common",
    "log_loss": "Error of the probabilities; 0 is best",
    "brier": "Squared error of the probabilities; 0 is best",
    "roc_auc": "How often a positive row is ranked above a negative one",
    "average_precision": "Precision, averaged over all thresholds",
    "precision": "The share of predicted positives that are right",
    "recall": "The share of positive rows that are found",
    "f1": "Precision and recall in one; 1 is best",
    "cost": "The mean cost of the mistakes",
    "r2": "The share of the variation that is explained",
    "rmse": "Typical error, with large ones counting more",
    "mae": "The average size of the error",
    "mape": "The average error, as a share of the true value",
}
_HEADLINES = ("cost", "accuracy", "roc_auc", "log_loss", "balanced_accuracy", "r2", "rmse", "mae")
_NAMED_COLUMNS = 3


def model_page(result: Evaluation) -> Page:
    is_training = isinstance(result, Training)
    sections = [
        _scores(result),
        *([_comparison(result)] if isinstance(result, Training) else []),
        *(class_sections if result.task == CLASSIFICATION else residual_sections)(result),
        *explanation_sections(result),
    ]
    tiles = [
        Tile(_label(name), score(name, found.value), f"baseline {score(name, found.baseline)}")
        for name in _HEADLINES
        if (found := result.scores.get(name))
    ]
    return Page(
        kind="Model report" if is_training else "Model evaluation",
        title=f"Predicting {result.target}",
        notes=result.warnings,
        summary=[_answer(result), _method(result), *_reliance(result)],
        tiles=tiles[:4],
        sections=sections,
        call=result.call,
        accounts=[result.account],
        variable="model" if is_training else "result",
    )


def _label(metric: str) -> str:
    label = METRICS[metric].label
    return label[0].upper() + label[1:]


def _answer(result: Evaluation) -> str:
    what = "held-out row" if isinstance(result, Training) else "row"
    rows = counted(result.held_out_rows, what)
    if result.task == CLASSIFICATION:
        right = result.scores["accuracy"]
        answer = (
            f"The model is right for {percent(right.value)} of {rows}, against "
            f"{percent(right.baseline)} for a baseline that ignores the columns."
        )
    else:
        error = result.scores["mae"]
        answer = (
            f"On {rows}, the model is off by {number(error.value, 3)} on average, against "
            f"{number(error.baseline, 3)} for a baseline that ignores the columns."
        )
    if any(note.kind == "leak" for note in result.warnings):
        return f"{answer} But a column seems to give the answer away, so do not rely on that yet."
    if not result.beats_baseline:
        return f"The model is not clearly better than guessing. {answer}"
    if cost := result.scores.get("cost"):
        costs = f"{number(cost.value, 3)} a row, against {number(cost.baseline, 3)}"
        return f"{answer} It aims at the lowest cost, and its mistakes cost {costs}."
    return answer


def _method(result: Evaluation) -> str:
    model = _MODELS.get(result.model, result.model)
    task = f"predicts {quoted(result.target)} from {counted(len(result.features), 'column')}"
    table = file_name(result.account.file)
    if not isinstance(result, Training):
        source = f" in {file_name(result.model_source)}" if result.model_source else ""
        return (
            f"The model{source} is {model}, and {task}. It was scored on {table}; the scores hold "
            "for new rows only if it was not trained on these."
        )
    members = {each.name: each.share for each in result.comparison if each.share}
    members.pop(BLEND, None)
    if result.model == BLEND:
        leader = max(members, key=members.__getitem__)
        model = f"an average of {len(members)} models, led by {_MODELS.get(leader, leader)}"
    return (
        f"It is {model}, and {task} of {table} ({counted(result.rows, 'row')}). It was scored on "
        f"{result.split}, which took no part in any choice."
    )


def _reliance(result: Evaluation) -> list[str]:
    clear = [quoted(each.column) for each in result.importances if each.low > 0]
    return [f"It relies most on {joined(clear[:_NAMED_COLUMNS])}."] if clear else []


def _scores(result: Evaluation) -> Section:
    rows: Rows = [
        [
            Cell(_label(name), _MEANINGS.get(name, "")),
            Cell(score(name, value), f"{score(name, low)} to {score(name, high)}", "strong"),
            score(name, baseline),
        ]
        for name, (value, low, high, baseline) in result.scores.items()
    ]
    guess = "class shares" if result.task == CLASSIFICATION else "mean"
    text = (
        f"Under each score is its 95% interval. The baseline always predicts the training {guess}."
    )
    if result.decision:
        text += f" The positive class is {quoted(result.decision.positive)}."
    if weight := result.roles.get("weight"):
        text += f" Rows count by {quoted(weight)}."
    return Section("Scores", [text, Table(["Score", "Model", "Baseline"], rows)])


def _comparison(result: Training) -> Section:
    def name(each: Candidate) -> Cell:
        share = f"{percent(each.share, 2)} of the blend" * (0 < each.share < 1)
        is_chosen = each.name == result.model
        note = "; ".join(filter(None, ["chosen" * is_chosen, share, each.settings]))
        return Cell(each.name, note, "strong" * is_chosen)

    metric = METRICS[result.metric]
    scale = Scale(each.loss for each in result.comparison)
    rows = [
        [
            name(each),
            Cell(style="" if each.share else "stable", marks=[scale.bar(each.loss)]),
            Cell(score(result.metric, each.loss), f"± {score(result.metric, each.std_error)}"),
        ]
        for each in result.comparison
    ]
    text = (
        f"Models were compared by {result.validation}. {'Lower' if metric.sign > 0 else 'Higher'} "
        "is better, and ± is one standard error."
    )
    if result.is_calibrated:
        text += " The probabilities were then calibrated."
    blocks: list[Block] = [text, Table(["Model", "", _label(result.metric)], rows)]
    if result.skipped:
        blocks.append(Table([], [list(each) for each in result.skipped], (1,), "facts"))
    return Section("How the model was chosen", blocks)
