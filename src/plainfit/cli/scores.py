"""The results of `train` and `evaluate` on a terminal."""

from plainfit.cli.terminal import say, say_table
from plainfit.tables.raw import counted, listed
from plainfit.workflow.choices import BLEND, METRICS
from plainfit.workflow.results import Evaluation, Training
from plainfit.workflow.training.assessment import USUAL_LEVEL
from plainfit.workflow.wording import number, percent, score

_ONLY_IF_CHOSEN = ("balanced_accuracy", "brier", "average_precision", "f1", "mape")


def say_training(result: Training) -> None:
    _say_heading(result)
    say(f"Compared by {result.validation}:")
    say()
    header = ["", METRICS[result.metric].label, "share", "settings"]
    lines = [
        [
            name,
            score(result.metric, loss),
            percent(share) if share and name != BLEND else "",
            settings,
        ]
        for name, settings, loss, _, share in result.comparison
    ]
    say_table([header, *lines], left=(0, 3))
    say()
    say(f"Scored on {counted(result.held_out_rows, 'held-out row')}, {result.split}:")
    _say_scores(result, result.metric)


def say_evaluation(result: Evaluation) -> None:
    _say_heading(result)
    say(f"Scored on {counted(result.rows, 'row')}:")
    _say_scores(result)


def _say_heading(result: Evaluation) -> None:
    columns = counted(len(result.features), "column")
    say(f"{result.task.capitalize()} of {result.target} from {columns}")


def _say_scores(result: Evaluation, chosen: str | None = None) -> None:
    lines = [["", result.model, "95% interval", "baseline"]]
    for name, found in result.scores.items():
        if name == chosen or name not in _ONLY_IF_CHOSEN:
            value, low, high, baseline = (score(name, each) for each in found)
            lines.append([METRICS[name].label, value, f"{low} to {high}", baseline])
    say()
    say_table(lines)
    if decision := result.decision:
        say()
        positive, threshold = listed([decision.positive]), number(decision.threshold, 3)
        say(f"The positive class, {positive}, is predicted above a probability of {threshold}.")
    for level, covered, width in result.coverage:
        if level == USUAL_LEVEL:
            say()
            held = (
                f"held {percent(covered)} of these rows, and were {number(width)} wide on average"
            )
            say(f"The {percent(level)} prediction intervals {held}.")
