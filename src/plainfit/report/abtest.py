"""The reports of `abtest plan` and `abtest read`."""

from matplotlib.axes import Axes

from plainfit.report import plots
from plainfit.report.page import Cell, Figure, Figures, Page, Rows, Section, Table, Tile
from plainfit.workflow.abtest.plan import ABPlan, other_sizes
from plainfit.workflow.abtest.result import ABReading, Effect, spell_lift
from plainfit.workflow.wording import p_phrase, p_value, percent

_MOST_PLOTTED = 20


def plan_page(plan: ABPlan) -> Page:
    tiles = [
        Tile("Control arm", f"{plan.control:,}", "users"),
        Tile("Other arm" if plan.arms == 2 else "Each other arm", f"{plan.treatment:,}", "users"),
        Tile("In all", f"{plan.total:,}", "users"),
        *([] if plan.days is None else [Tile("Days", f"{plan.days:,}", "to gather them")]),
    ]

    def draw(axes: Axes) -> None:
        axes.plot(list(plan.by_power.values()), list(plan.by_power), **plots.line(0))
        axes.plot(plan.total, plan.power, "o", markersize=7, color=plots.INK)
        axes.set(xlim=(0, None), ylim=(0, 1))
        plots.as_percent(axes.yaxis)

    description = f"Power by number of users. It reaches {percent(plan.power)} at {plan.total:,}."
    header, *rows = other_sizes(plan)
    sizes = [
        [Cell(cell, style="strong" * (effect == plan.effect)) for cell in row]
        for effect, row in zip(plan.by_effect, rows, strict=True)
    ]
    figures = [
        Figure(
            "With fewer or more users",
            plots.plot(draw, description, "Users in all", "Chance of finding the change"),
            "The dot is this plan.",
        ),
        Figure(
            "For a smaller or larger change",
            Table([name.capitalize() for name in header], sizes),
            "Half the change takes about four times the users.",
        ),
    ]
    rule = (
        f"The rule of thumb 16σ²/δ² gives {plan.rule_of_thumb:,} users an arm. It assumes two "
        "equal arms, 80% power, a 5% level and a variance that does not change. This plan is a "
        "power calculation for the two-sided test that will be run."
    )
    sections = [Section("Other sizes", [Figures(figures), rule])]
    title = "How many users the test needs"
    return Page("A/B test plan", title, plan.warnings, plan.summary, tiles, sections, plan.call)


def reading_page(result: ABReading) -> Page:
    control = result.arms[0]
    arm, effect = min(zip(result.arms[1:], result.effects, strict=True), key=lambda x: x[1].p_value)
    tiles = [
        Tile(control.name, result.spell(control.value), f"{control.users:,} users in the control"),
        Tile(arm.name, result.spell(arm.value), f"{arm.users:,} users"),
        Tile(_difference(result), *_change(result, effect)),
        Tile("Lift", spell_lift(effect.lift), spell_lift(*effect.lift_interval)),
    ]
    text = (
        f"Under each figure is its {result.confidence} interval. The lift is the difference as a "
        "share of the control. If the test was stopped when it first looked good, or this outcome "
        "was picked from many, the evidence is weaker than it seems."
    )
    header = ["Arm", _difference(result), "Lift", "p" if len(result.effects) == 1 else "Adjusted p"]
    effects = Table(header, [_effect_row(result, each) for each in result.effects])
    sections = [
        Section("Each arm against the control", [text, effects, Figures([_intervals(result)])]),
        _sizes(result),
    ]
    title = f"The effect on {result.outcome}"
    return Page(
        "A/B test result",
        title,
        result.warnings,
        result.summary,
        tiles,
        sections,
        result.call,
        result.accounts,
    )


def _difference(result: ABReading) -> str:
    return "Difference, points" if result.kind == "rate" else "Difference"


def _change(result: ABReading, effect: Effect) -> tuple[str, str]:
    """The difference and its interval, without the unit that `_difference` gives."""
    value, interval = result.spell_change(effect.difference), result.spell_change(*effect.interval)
    return value.removesuffix(" points"), interval.removesuffix(" points")


def _effect_row(result: ABReading, effect: Effect) -> list[Cell]:
    return [
        Cell(effect.arm, style="strong" * effect.significant),
        Cell(*_change(result, effect), "wraps"),
        Cell(spell_lift(effect.lift), spell_lift(*effect.lift_interval), "wraps"),
        Cell(p_value(effect.adjusted_p_value), "significant" if effect.significant else "unclear"),
    ]


def _intervals(result: ABReading) -> Figure:
    effects = sorted(result.effects, key=lambda each: each.p_value)[:_MOST_PLOTTED]
    scale = 100 if result.kind == "rate" else 1

    def draw(axes: Axes) -> None:
        axes.axvline(0, color=plots.INK, linewidth=0.9)
        for place, effect in enumerate(effects):
            colour = plots.COLOURS[0] if effect.significant else plots.GREY
            face = colour if effect.significant else "white"
            axes.plot([scale * end for end in effect.interval], [place] * 2, color=colour, lw=2.2)
            axes.plot(scale * effect.difference, place, "o", ms=7, color=colour, mfc=face)
        axes.set_yticks(range(len(effects)), [plots.label(each.arm, 14) for each in effects])
        axes.set_ylim(len(effects) - 0.5, -0.5)
        axes.grid(False, axis="y")

    x = "Difference from the control" + ", in points" * (result.kind == "rate")
    n_clear = sum(each.significant for each in result.effects)
    description = f"Intervals of the differences. {n_clear} of {len(result.effects)} leave out 0."
    caption = "A filled dot is significant: its interval does not reach 0."
    if len(effects) < len(result.effects):
        caption += f" These are the {len(effects)} clearest."
    body = plots.plot(draw, description, x, "", 0.8 + 0.32 * len(effects))
    return Figure("How large the change may be", body, caption)


def _sizes(result: ABReading) -> Section:
    p = p_phrase(result.sample_ratio_p)
    text = (
        f"The arms' sizes are further from the plan than chance explains ({p})."
        if result.is_mismatched
        else f"The arms' sizes agree with the plan ({p}), so there is no sign of lost users."
    )
    rows: Rows = [
        [
            Cell(
                arm.name, "the control" * (arm is result.arms[0] and arm.name.lower() != "control")
            ),
            result.spell(arm.value),
            f"{arm.users:,}",
            f"{arm.share:.1%}",
            f"{arm.planned_share:.1%}",
        ]
        for arm in result.arms
    ]
    header = ["Arm", result.kind.capitalize(), "Users", "Share", "Planned"]
    return Section("Were users split as planned?", [text, Table(header, rows)])
