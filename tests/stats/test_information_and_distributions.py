"""Entropy, Bayes' rule and fitted distributions, against SciPy and by hand."""

import numpy as np
import pandas as pd
import pytest
import scipy.stats
from numpy.testing import assert_allclose
from sklearn.metrics import mutual_info_score
from sklearn.tree import DecisionTreeClassifier

from plainfit import stats


def test_entropy_and_gini():
    p = np.append(np.random.default_rng(0).dirichlet(np.ones(6)), 0)
    assert stats.entropy(p) == pytest.approx(scipy.stats.entropy(p, base=2))
    assert stats.entropy(pd.Series(p), base=np.e) == pytest.approx(scipy.stats.entropy(p))
    assert stats.gini_impurity(p) == pytest.approx(1 - p @ p)
    assert stats.entropy([1, 0]) == stats.gini_impurity([1]) == 0


def test_information_gain_is_mutual_information_in_bits():
    labels, split = np.random.default_rng(1).integers(3, size=(2, 50))
    branches = [["a", "b", None][each] for each in split]
    expected = mutual_info_score(labels, split) / np.log(2)
    assert stats.information_gain(labels, branches) == pytest.approx(expected)


@pytest.mark.parametrize("criterion", ["entropy", "gini"])
def test_information_gain_is_what_a_tree_gains(criterion):
    x, noise, weights = np.random.default_rng(2).random((3, 80))
    labels = x + noise > 1
    stump = DecisionTreeClassifier(criterion=criterion, max_depth=1)
    tree = stump.fit(x[:, None], labels, weights).tree_
    gain = stats.information_gain(
        labels, x <= tree.threshold[0], criterion=criterion, sample_weight=weights
    )
    assert gain == pytest.approx(
        tree.impurity * [1, -1, -1] @ tree.weighted_n_node_samples / weights.sum()
    )


def test_posterior_survives_tiny_likelihoods():
    assert_allclose(
        stats.posterior([0.25, 0.75], [[3, 1], [5e-324, 5e-324], [0, 1]]),
        [[0.5, 0.5], [0.25, 0.75], [0, 1]],
    )
    assert_allclose(stats.posterior([0.25, 0.75, 0], [-1e18, -1e18, 0], log=True), [0.25, 0.75, 0])


@pytest.mark.parametrize(
    ("name", "distribution", "parameters", "rivals"),
    [
        ("normal", scipy.stats.norm(10, 2), {"mean": 10, "std": 2}, ["exponential"]),
        ("normal", scipy.stats.norm(0, 2), {"mean": 0, "std": 2}, []),
        ("exponential", scipy.stats.expon(scale=4), {"rate": 0.25}, ["normal"]),
        ("bernoulli", scipy.stats.bernoulli(0.3), {"p": 0.3}, ["poisson"]),
        ("binomial", scipy.stats.binom(12, 0.6), {"n": 12, "p": 0.6}, ["poisson"]),
        ("poisson", scipy.stats.poisson(3), {"rate": 3}, None),
    ],
)
def test_the_true_distribution_ranks_first(name, distribution, parameters, rivals):
    x = distribution.rvs(5000, random_state=0)
    best, *others = stats.fit_distribution(x)
    assert (best.name, best.parameters) == (name, pytest.approx(parameters, rel=0.05, abs=0.05))
    assert [fit.name for fit in others] in ([[], ["binomial"]] if rivals is None else [rivals])
    log_density = getattr(best.distribution, "logpdf" if x.dtype.kind == "f" else "logpmf")
    assert best.log_likelihood == pytest.approx(log_density(x).sum())
    assert best.max_gap < 0.02
    if x.dtype.kind == "f":
        assert best.max_gap == pytest.approx(scipy.stats.kstest(x, best.distribution.cdf)[0])


def test_the_binomials_trials_are_the_likeliest_or_those_given():
    x = np.random.default_rng(3).binomial(40, 0.3, 60)
    trials = np.arange(x.max(), 500)[:, None]
    likeliest = trials[scipy.stats.binom.logpmf(x, trials, x.mean() / trials).sum(axis=1).argmax()]
    for given, expected in ((None, likeliest), (40, 40)):
        fits = {fit.name: fit for fit in stats.fit_distribution(x, trials=given)}
        assert fits["binomial"].parameters["n"] == expected


@pytest.mark.parametrize(
    ("source", "name"),
    [
        (scipy.stats.norm(100, 15), "normal"),
        (scipy.stats.norm(45, 12), "normal"),
        (scipy.stats.expon(scale=5), "exponential"),
        (scipy.stats.poisson(400), "poisson"),
    ],
)
def test_rounding_to_whole_numbers_does_not_make_counts(source, name):
    x = source.rvs(500, random_state=0).round()
    best = stats.fit_distribution(x[:, None])[0]
    assert best.name == name
    assert "scipy" not in repr(best)


def test_widely_spread_whole_numbers_are_measurements():
    prices = np.random.default_rng(4).normal(5000, 900, 300).round()
    assert [fit.name for fit in stats.fit_distribution(prices)] == ["normal", "exponential"]
    assert [fit.name for fit in stats.fit_distribution(prices, discrete=True)] == ["poisson"]
    assert stats.fit_distribution([0, 0])[0].log_likelihood == 0


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("entropy", ([0.5, 0.4],), "sum to 0.9"),
        ("entropy", ([3, 1],), "Divide counts"),
        ("entropy", ([],), "empty"),
        ("entropy", ([0.5, np.nan],), "NaN"),
        ("entropy", (["a"],), "must hold numbers"),
        ("gini_impurity", ([1.5, -0.5],), "from 0 to 1"),
        ("information_gain", ([0, 1], [0]), "2 labels, but split has 1"),
        ("information_gain", (["a", np.nan], [0, 1]), "missing"),
        ("posterior", ([0.5, 0.6], [1, 1]), "sum to 1"),
        ("posterior", ([0.5, 0.5], [1]), "each of the 2"),
        ("posterior", ([0.5, 0.5], [1, -1]), "not negative"),
        ("posterior", ([1, 0], [0, 1]), "impossible"),
        ("fit_distribution", ([2.5, 2.5],), "constant"),
        ("fit_distribution", ([[1, 2]],), "one column"),
        ("bonferroni", ([0.2, 1.2],), "from 0 to 1"),
    ],
)
def test_bad_input_is_refused(name, arguments, message):
    with pytest.raises(ValueError, match=message):
        getattr(stats, name)(*arguments)
