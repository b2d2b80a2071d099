"""A/B plans and tests, against statsmodels and SciPy, and by simulation."""

import math

import numpy as np
import pytest
import scipy.optimize
import scipy.stats
from statsmodels.stats.power import TTestIndPower
from statsmodels.stats.proportion import (
    power_proportions_2indep,
    proportions_ztest,
)

from plainfit.stats import ab_sample_size, ab_test

SIDES = {"two-sided": "two-sided", "greater": "larger", "less": "smaller"}


@pytest.mark.parametrize("alternative", SIDES)
@pytest.mark.parametrize("ratio", [1, 3])
def test_plans_are_the_smallest_with_enough_power(alternative, ratio):
    sign, side = -1 if alternative == "less" else 1, SIDES[alternative]
    options = {"alpha": 0.01, "power": 0.9, "ratio": ratio, "alternative": alternative}

    def rate_power(n):
        return power_proportions_2indep(
            sign * 0.03, 0.2, n * ratio, 1 / ratio, 0.01, alternative=side
        ).power

    def mean_power(n):
        return TTestIndPower().power(sign * 0.5, n, 0.01, ratio, alternative=side)

    for plan, power in (
        (ab_sample_size(baseline=0.2, effect=sign * 0.03, **options), rate_power),
        (ab_sample_size(std=4, effect=sign * 2, **options), mean_power),
    ):
        assert power(plan.control - 1) < 0.9 <= power(plan.control) == pytest.approx(plan.power)
        assert plan.treatment == ratio * plan.control


def test_the_rule_of_thumb_is_shown_and_can_fall_short():
    assert ab_sample_size(std=10, effect=1).rule_of_thumb == 1600
    plan = ab_sample_size(baseline=0.01, effect=0.01)
    assert (plan.control, plan.rule_of_thumb) == (2319, 1584)
    assert ab_sample_size(std=1, effect=50).control == 2
    assert ab_sample_size(std=1, effect=1e-5).control == pytest.approx(15.7e10, rel=1e-3)


@pytest.mark.parametrize("alternative", SIDES)
def test_results_agree_with_statsmodels_and_scipy(alternative):
    rng = np.random.default_rng(0)
    control, treatment = rng.normal(5, 1, 30), rng.normal(5.5, 3, 50)
    oracle = scipy.stats.ttest_ind(treatment, control, equal_var=False, alternative=alternative)
    result = ab_test(control, treatment, alpha=0.1, alternative=alternative)
    assert result.p_value == pytest.approx(oracle.pvalue)
    assert result.interval == pytest.approx(oracle.confidence_interval(0.9))

    result = ab_test(np.arange(200) < 20, np.arange(300) < 48, alternative=alternative)
    assert result == ab_test(20.0, 48, trials=(200, 300), alternative=alternative)
    expected = proportions_ztest([48, 20], [300, 200], alternative=SIDES[alternative])[1]
    assert (result.p_value, result.lift) == pytest.approx((expected, 0.6))


def test_the_interval_of_rates_holds_what_the_score_test_does_not_reject():
    for end in ab_test(48, 56, trials=(80, 70)).interval:

        def misfit(p, end=end):
            return -scipy.stats.binom.logpmf([48, 56], [80, 70], [p, p + end]).sum()

        p = scipy.optimize.minimize_scalar(misfit, bounds=(0, 1 - end)).x
        error = math.sqrt(p * (1 - p) / 80 + (p + end) * (1 - p - end) / 70)
        assert abs(0.2 - end) / error == pytest.approx(1.96, abs=1e-3)
    # Without successes, the ends are Wilson's: z² / (n + z²).
    assert ab_test(0, 0, trials=(20, 10)).interval == pytest.approx((-0.1611, 0.2775), abs=1e-4)
    assert ab_test(0, 10, trials=(20, 10)).interval == pytest.approx((0.7225, 1), abs=1e-4)
    for successes in range(30):
        result = ab_test(9, successes, trials=(40, 30))
        assert result.significant == (math.prod(result.interval) > 0)


@pytest.mark.parametrize("has_effect", [False, True])
def test_simulated_experiments_have_the_planned_power_and_false_positive_rate(has_effect):
    rng, rounds = np.random.default_rng(1), 1000
    n = ab_sample_size(baseline=0.05, effect=0.03).control
    successes = rng.binomial(n, [0.05, 0.05 + 0.03 * has_effect], (rounds, 2))
    of_rates = [ab_test(*pair, trials=(n, n)) for pair in successes]
    n = ab_sample_size(std=2, effect=1).control
    of_means = [ab_test(rng.normal(0, 2, n), rng.normal(has_effect, 2, n)) for _ in range(rounds)]
    expected = 0.8 if has_effect else 0.05
    for results, effect in ((of_rates, 0.03 * has_effect), (of_means, has_effect)):
        margin = 3 * math.sqrt(expected * (1 - expected) / rounds)
        assert np.mean([r.significant for r in results]) == pytest.approx(expected, abs=margin)
        covered = [r.interval[0] <= effect <= r.interval[1] for r in results]
        assert np.mean(covered) == pytest.approx(0.95, abs=0.021)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ab_sample_size(effect=0.1), "either baseline"),
        (lambda: ab_sample_size(effect=0, std=1), "effect of 0"),
        (lambda: ab_sample_size(effect=1, std=1, alternative="less"), "No less test"),
        (lambda: ab_sample_size(effect=0.2, baseline=0.9), "not a rate"),
        (lambda: ab_sample_size(effect=1e-20, std=1), "too small"),
        (lambda: ab_test([], [1]), "control is empty"),
        (lambda: ab_test([1, 2], [1, np.nan]), "treatment contains NaN"),
        (lambda: ab_test([2, 2], [3, 3]), "vary"),
        (lambda: ab_test(5, 9, trials=(8, 8)), "cannot exceed"),
        (lambda: ab_test(5, 9, trials=8), "two arms"),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.parametrize("arms", [(400, 480), ((400, 4000), (480, 4000))])
def test_totals_are_not_mistaken_for_outcomes(arms):
    with pytest.raises(ValueError, match="trials="):
        ab_test(*arms)


def test_a_result_prints_without_rounding_noise():
    result = ab_test(np.float32(400), 480, trials=(4000, 4000))
    assert "difference=0.02, interval=(0.00629736, 0.0337428), lift=0.2," in repr(result)
