"""Uncertainty, and how evidence changes it."""

import math
from typing import Any

import numpy as np
import scipy.special

from plainfit import impurity
from plainfit._data.contingency import Coded, contingency
from plainfit._data.labels import MISSING, factorize
from plainfit._data.lazy import refuse_dask
from plainfit._data.parameters import check_choice, check_flag, check_number
from plainfit._data.targets import check_weights
from plainfit._runtime.arrays import Floats
from plainfit.preprocessing._columns import native
from plainfit.stats._inputs import as_column, as_distribution

_IMPURITIES = {"entropy": impurity.entropy, "gini": impurity.gini}


def entropy(p: Any, base: float = 2) -> float:
    """−Σ p·log p of probabilities that sum to 1: in bits, or in nats with `base=math.e`.

    Examples
    --------
    >>> entropy([0.5, 0.25, 0.25])
    1.5
    """
    shares, base = as_distribution(p, "p"), check_number("base", base, above=1)
    return impurity.entropy(shares.tolist(), float(shares.sum())) / math.log2(base)


def gini_impurity(p: Any) -> float:
    """1 − Σ p² of probabilities that sum to 1: the chance that two draws differ.

    Examples
    --------
    >>> gini_impurity([0.5, 0.25, 0.25])
    0.625
    """
    shares = as_distribution(p, "p")
    return impurity.gini(shares.tolist(), float(shares.sum()))


def information_gain(
    labels: Any, split: Any, *, criterion: str = "entropy", sample_weight: Any = None
) -> float:
    """The entropy of the labels, in bits, less its weighted mean over the branches of a split.

    Parameters
    ----------
    labels : array-like of shape (n_samples,)
    split : array-like of shape (n_samples,)
        The branch that each row goes to, such as `age < 30`. Missing cells form one more.
    criterion : "entropy" or "gini", default="entropy"
    sample_weight : array-like of shape (n_samples,), optional

    Examples
    --------
    >>> information_gain(["cat", "cat", "dog", "dog"], [True, True, False, False])
    1.0
    """
    measure = _IMPURITIES[check_choice("criterion", criterion, _IMPURITIES)]
    classes = Coded(*factorize(native(as_column(labels, "labels"))))
    values, codes = factorize(native(as_column(split, "split")))
    if len(codes) != len(classes.codes):
        raise ValueError(f"There are {len(classes.codes)} labels, but split has {len(codes)} rows.")
    if classes.codes.min() == MISSING:
        raise ValueError(f"The label of row {classes.codes.argmin()} is missing. Drop that row.")
    branches = Coded(np.arange(len(values) + 1), codes, MISSING)
    table = contingency(branches, classes, check_weights(sample_weight, len(codes)))

    def weighted_impurity(counts: Any) -> float:
        return total * measure(counts.tolist(), total) if (total := float(counts.sum())) else 0.0

    children = np.split(table.weight, np.flatnonzero(np.diff(table.first)) + 1)
    before = weighted_impurity(np.bincount(table.second, table.weight))
    return max(0.0, (before - sum(map(weighted_impurity, children))) / float(table.weight.sum()))


def posterior(prior: Any, likelihood: Any, *, log: bool = False) -> Floats:
    """Bayes' rule: each hypothesis's prior × likelihood, as a share of the sum over all of them.

    Parameters
    ----------
    prior : array-like of shape (n_hypotheses,)
        Probabilities that sum to 1.
    likelihood : array-like of shape (n_hypotheses,) or (n_cases, n_hypotheses)
        The probability or density of the evidence under each hypothesis. Each row is a case.
    log : bool, default=False
        Whether `likelihood` holds natural logarithms, for values too small to hold otherwise.

    Examples
    --------
    A test that finds 90% of a 1% disease, with 5% false alarms, comes back positive:

    >>> posterior([0.01, 0.99], [0.9, 0.05]).round(3)
    array([0.154, 0.846])
    """
    refuse_dask(likelihood, "likelihood")
    shares, evidence = as_distribution(prior, "prior"), np.asarray(likelihood, np.float64)
    if evidence.ndim not in (1, 2) or evidence.shape[-1] != len(shares) or not evidence.size:
        raise ValueError(
            f"likelihood needs a value for each of the {len(shares)} hypotheses, but has shape "
            f"{evidence.shape}."
        )
    with np.errstate(divide="ignore", invalid="ignore"):
        log_likelihood = evidence if check_flag("log", log) else np.log(evidence)
        log_prior = np.log(shares)
    if not (log_likelihood < np.inf).all():
        raise ValueError("A likelihood must be finite and not negative. For logs, pass log=True.")
    best = np.where(shares > 0, log_likelihood, -np.inf).max(axis=-1, keepdims=True)
    if np.isinf(best).any():
        raise ValueError(
            "The evidence is impossible under every hypothesis that has a prior. If the "
            "likelihoods only underflowed, pass their logarithms with log=True."
        )
    # The best comes off first, or a huge log likelihood would round the prior away.
    return np.asarray(scipy.special.softmax(log_likelihood - best + log_prior, axis=-1))
