"""What a model relies on."""

import math

from plainfit.report.page import Block, Cell, Scale, Section, Table
from plainfit.workflow.choices import DEFAULT_METRIC, METRICS
from plainfit.workflow.results import Coefficient, Coefficients, Evaluation
from plainfit.workflow.wording import number, p_value

_MODERATE_VIF, _SEVERE_VIF = 5, 10
_LARGEST_EXPONENT = 700


def explanation_sections(result: Evaluation) -> list[Section]:
    coefficients = getattr(result, "coefficients", None)
    return [_importances(result), *([_coefficients(coefficients)] if coefficients else [])]


def _importances(result: Evaluation) -> Section:
    title = "Which columns matter"
    if not result.importances:
        return Section(title, ["This was not measured. In Python, pass explain=True to add it."])
    scale = Scale(end for each in result.importances for end in (each.low, each.high))
    rounding = 1e-9 * max(abs(each.rise) for each in result.importances)

    def spell(rise: float) -> str:
        return number(0 if abs(rise) < rounding else rise, 2)

    rows = [
        [
            Cell(each.column, style="" if each.low > 0 else "quiet"),
            Cell(style="wide", marks=[scale.interval(each.rise, each.low, each.high)]),
            Cell(spell(each.rise), f"{spell(each.low)} to {spell(each.high)}"),
        ]
        for each in result.importances
    ]
    loss = METRICS[DEFAULT_METRIC[result.task]].label
    text = (
        f"How much the {loss} rises when one column is shuffled, with a 95% interval. This shows "
        "what the model uses, not what causes what. Near copies share the credit."
    )
    return Section(title, [text, Table(["Column", "", f"Rise in {loss}"], rows, open_rows=15)])


def _coefficients(fit: Coefficients) -> Section:
    blocks: list[Block] = [fit.meaning]
    if fit.terms:
        header = ["Term", "Coefficient", *["Odds ratio"] * fit.are_log_odds, "p", "VIF"]
        blocks += [
            "Under each is its 95% interval. A variance inflation factor (VIF) above 5 means that "
            "other columns nearly repeat this one, and above 10 that its coefficient says little.",
            Table(header, [_term(each, fit.are_log_odds) for each in fit.terms]),
        ]
    return Section("Coefficients of a linear model", blocks)


def _term(term: Coefficient, is_log_odds: bool) -> list[Cell]:
    def with_interval(value: float, low: float, high: float) -> Cell:
        # Three digits would show a sure effect of one more day as an odds ratio of 1, from 1 to 1.
        enough = (n for n in range(3, 10) if len({number(x, n) for x in (value, low, high)}) == 3)
        digits = next(enough, 3)
        ends = f"{number(low, digits)} to {number(high, digits)}"
        return Cell(number(value, digits), ends, "wraps")

    estimates = term.estimate, term.low, term.high
    ratios = [math.exp(min(each, _LARGEST_EXPONENT)) for each in estimates]
    vif = term.vif or 0
    band = "severe" if vif > _SEVERE_VIF else "moderate" * (vif > _MODERATE_VIF)
    return [
        Cell(term.term),
        with_interval(*estimates),
        *[with_interval(*ratios)] * is_log_odds,
        Cell(p_value(term.p_value)),
        Cell(
            (f"{vif:.1f}" if vif < 100 else number(vif, 3)) if vif else "",
            band,
            "strong" * bool(band),
        ),
    ]
