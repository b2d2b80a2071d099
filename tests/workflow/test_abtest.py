"""`plan_abtest` and `read_abtest`, against SciPy and statsmodels."""

import numpy as np
import polars as pl
import pytest
import scipy.stats
from statsmodels.stats.power import TTestIndPower
from statsmodels.stats.proportion import (
    confint_proportions_2indep,
    proportions_ztest,
    samplesize_proportions_2indep_onetail,
)

from plainfit import plan_abtest, read_abtest


def users(**successes_and_size):
    arms, outcomes = [], []
    for name, (successes, size) in successes_and_size.items():
        arms += [name] * size
        outcomes += [1] * successes + [0] * (size - successes)
    return pl.DataFrame({"arm": arms, "y": outcomes})


def read(table, **options):
    return read_abtest(table, arm="arm", outcome="y", **options)


def kinds(result):
    return [note.kind for note in result.warnings]


def test_a_lift_and_its_difference_give_one_plan():
    plans = plan_abtest(baseline=0.1, effect=0.02), plan_abtest(baseline=0.1, lift=0.2, daily=500)
    assert [(plan.control, plan.total) for plan in plans] == [(3841, 7682)] * 2
    assert plans[1].days == 16


def test_several_arms_share_alpha():
    plan = plan_abtest(baseline=0.1, effect=0.02, arms=4)
    size = samplesize_proportions_2indep_onetail(0.02, 0.1, 0.8, alpha=0.05 / 3)
    assert (plan.control, plan.total) == (np.ceil(size), 4 * np.ceil(size))


def test_a_mean_with_unequal_arms():
    plan = plan_abtest(baseline=50, lift=0.02, std=10, ratio=2)
    assert plan.control == np.ceil(TTestIndPower().solve_power(0.1, None, 0.05, 0.8, ratio=2))
    assert plan.treatment == 2 * plan.control


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"baseline": 0.1}, "either --effect"),
        ({"baseline": 10, "effect": 2}, "Write 10% as 0.1"),
        ({"lift": 0.1, "std": 2}, "Give --baseline"),
        ({"baseline": 0.9, "lift": 0.5}, "not a rate"),
    ],
)
def test_an_unclear_plan_is_refused(options, message):
    with pytest.raises(ValueError, match=message):
        plan_abtest(**options)


@pytest.mark.parametrize("counts", [(400, 480), (3, 9), (990, 1000)], ids=str)
def test_rates_match_statsmodels(counts):
    (effect,) = read(users(control=(counts[0], 1000), new=(counts[1], 1000))).effects
    assert effect.p_value == pytest.approx(proportions_ztest(counts, (1000, 1000))[1])
    ratios = confint_proportions_2indep(
        counts[1], 1000, counts[0], 1000, method="score", compare="ratio", correction=False
    )
    assert np.add(effect.lift_interval, 1) == pytest.approx(ratios, rel=1e-5)


def test_an_arm_with_no_success():
    assert np.isnan(read(users(control=(0, 50), new=(9, 50))).effects[0].lift_interval).all()
    assert read(users(control=(9, 50), new=(0, 50))).effects[0].lift_interval[0] == -1


def test_two_arms_of_zeros_beside_one_with_amounts():
    result = read({"arm": list("ABC") * 20, "y": [0, 0, 5.5] + [0] * 57})
    assert (result.kind, result.effects[0].p_value) == ("mean", 1)


def test_means_match_scipy_and_the_lift_ends_where_the_test_turns():
    rng = np.random.default_rng(0)
    before, after = rng.gamma(2, 10, 300), rng.gamma(2, 12, 320)
    result = read({"arm": ["control"] * 300 + ["new"] * 320, "y": np.append(before, after)})
    (effect,) = result.effects
    oracle = scipy.stats.ttest_ind(after, before, equal_var=False)
    assert (result.kind, effect.p_value) == ("mean", pytest.approx(oracle.pvalue))
    assert effect.interval == pytest.approx(tuple(oracle.confidence_interval()))
    for lift in effect.lift_interval:
        turned = scipy.stats.ttest_ind(after, (1 + lift) * before, equal_var=False)
        assert turned.pvalue == pytest.approx(0.05, abs=1e-4)


def test_several_arms_are_corrected():
    arms = {"control": (100, 1000), "new": (130, 1000)}
    assert read(users(**arms)).effects[0].significant
    effect = read(users(**arms, other=(100, 1000))).effects[0]
    assert (effect.significant, effect.adjusted_p_value) == (False, 2 * effect.p_value)
    assert effect.interval[0] < 0


@pytest.mark.parametrize(
    "labels",
    [("no", "yes"), ("FALSE", "True"), (False, True), ("N", "Y"), ("left", "converted")],
    ids=str,
)
def test_yes_and_no_are_rates(labels):
    table = users(control=(10, 100), new=(30, 100))
    result = read(table.with_columns(y=pl.Series([labels[y] for y in table["y"]])))
    assert [arm.value for arm in result.arms] == [0.1, 0.3]


def test_other_labels_need_the_success_named():
    table = users(control=(10, 100), new=(30, 100))
    table = table.with_columns(y=pl.Series([("stayed", "churned")[y] for y in table["y"]]))
    with pytest.raises(ValueError, match="--success"):
        read(table)
    assert read(table, success="Churned").arms[1].value == 0.3


def test_totals_give_what_rows_give():
    totals = {"arm": ["new", "control", "new"], "y": [10, 10, 20], "n": [40, 100, 60]}
    assert read(totals, trials="n").effects == read(users(control=(10, 100), new=(30, 100))).effects
    with pytest.raises(ValueError, match="exceeds"):
        read(totals | {"n": [4, 100, 60]}, trials="n")
    with pytest.raises(ValueError, match="not rates"):
        read(totals | {"y": [0.25, 0.1, 0.3]}, trials="n")


def test_the_control_is_named_or_asked_for():
    assert read(users(blue=(10, 99), Control=(30, 99))).arms[0].name == "Control"
    assert kinds(read(users(B=(10, 99), A=(30, 99)))) == ["control"]
    table = users(blue=(10, 99), red=(30, 99))
    with pytest.raises(ValueError, match="which arm is the control: 'blue', 'red'"):
        read(table)
    assert read(table, control="RED").effects[0].difference < 0


def test_arms_of_the_wrong_size_are_caught_unless_planned():
    table = users(control=(90, 900), new=(10, 110))
    result = read(table)
    assert result.sample_ratio_p == pytest.approx(scipy.stats.chisquare([900, 110]).pvalue)
    assert (kinds(result), result.summary[0][:10]) == (["sample_ratio"], "Do not act")
    for split in ([90, 10], {"NEW": 0.1, "control": 0.9}):
        assert not read(table, split=split).is_mismatched
    with pytest.raises(ValueError, match="a share for each arm"):
        read(table, split={"new": 1})


@pytest.mark.parametrize(
    ("name", "options"), [("who", {"unit": "who"}), ("User ID", {})], ids=["named", "found"]
)
def test_repeating_a_users_rows_adds_no_evidence(name, options):
    table = users(control=(10, 100), new=(14, 100)).with_row_index(name)
    result = read(pl.concat([table] * 20), **options)
    assert (result.unit, result.effects) == (name, read(table).effects)


def test_a_users_rows_are_combined_as_asked():
    table = {"u": [1, 1, 2, 3, 3, 4], "arm": list("AAABBB"), "y": [0, 1, 0, 1, 1, 0]}
    values = {
        how: [arm.value for arm in read(table, unit="u", per_unit=how).arms]
        for how in ("mean", "sum", "max")
    }
    assert values == {"mean": [0.25, 0.5], "sum": [0.5, 1], "max": [0.5, 0.5]}


def test_users_in_two_arms_and_missing_outcomes_are_left_out_aloud():
    table = users(control=(10, 100), new=(14, 100)).with_row_index("u")
    table[199, "u"], table[50, "y"] = 99, None
    result = read(table, unit="u")
    assert [arm.users for arm in result.arms] == [98, 99]
    assert kinds(result) == ["mixed_users", "missing_outcome"]


def visits(name):
    rng = np.random.default_rng(0)
    user = rng.integers(0, 200, 2000)
    outcomes = rng.random(2000) < rng.beta(0.5, 2, 200)[user]
    arms = np.where(user % 2, "control", "new")
    return pl.DataFrame({name: user, "arm": arms, "y": outcomes, "page_id": np.arange(2000) % 50})


@pytest.mark.parametrize("name", ["email", "id", "Store ID"])
def test_an_identifier_that_keeps_to_one_arm_is_the_unit(name):
    table = visits(name)
    by_arm = table.group_by(name, "arm").agg(pl.mean("y")).partition_by("arm")
    expected = scipy.stats.ttest_ind(*(each["y"] for each in by_arm), equal_var=False)
    result = read(table)
    assert (result.unit, result.effects[0].p_value) == (name, pytest.approx(expected.pvalue))


def test_any_other_column_that_keeps_to_one_arm_gets_a_warning():
    result = read(visits("town"))
    assert (result.unit, kinds(result)) == (None, ["repeated_users"])


def test_daily_totals_are_read_as_rates():
    days = {"arm": ["control", "new"] * 2, "y": [40, 66, 60, 54], "Visitors": [500] * 4}
    result = read(days)
    assert (result.kind, kinds(result)) == ("rate", ["trials_found"])
    assert result.effects[0].p_value == pytest.approx(proportions_ztest([100, 120], [1000] * 2)[1])
