"""Which common distribution a sample follows."""

from bisect import bisect_left
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import scipy.stats
from numpy.typing import NDArray

from plainfit._data.parameters import check_flag, check_integer
from plainfit._runtime.arrays import Floats
from plainfit.stats._inputs import as_sample
from plainfit.stats._printing import brief_repr

_MAX_DISPERSION = 1.5  # The variance over the mean. It is 1 for a Poisson, and less for the others.
_BEYOND_CHANCE = 1e-4
_FINELY_ROUNDED = 3  # With a deviation above this, whole numbers hardly differ from a continuum.
_MAX_TRIALS = 2**40


class Fit(NamedTuple):
    """One distribution, fitted by maximum likelihood.

    distribution : the frozen SciPy distribution, with `pdf` or `pmf`, `cdf`, `rvs` and the rest.
    bic : k·log n − 2·log_likelihood, for k fitted parameters. Lower is better.
    max_gap : the most that its CDF and the sample's differ. Near 0 is a good fit.
    """

    name: str
    parameters: dict[str, float]
    distribution: Any
    log_likelihood: float
    bic: float
    max_gap: float

    def __repr__(self) -> str:
        return brief_repr(self, without="distribution")


class _Candidate(NamedTuple):
    name: str
    parameters: dict[str, float]
    distribution: Any
    n_fitted: int


class _Sample(NamedTuple):
    """The distinct values in order, how often each occurs, and the mean and deviation."""

    values: Floats
    counts: NDArray[Any]
    mean: float
    deviation: float


def fit_distribution(
    x: Any, *, discrete: bool | None = None, trials: int | None = None
) -> list[Fit]:
    """Fit each distribution that the sample could have come from, and rank them, best first.

    Counts get the Bernoulli, binomial and Poisson; measurements the normal and exponential. The two
    kinds are never ranked together, since a density and a probability cannot be compared.

    Parameters
    ----------
    x : array-like of shape (n_samples,)
    discrete : bool, optional
        Whether x holds counts. By default it does if its values are whole and not negative, unless
        their standard deviation is over 3 and they clearly vary more than any of the three allows.
    trials : int, optional
        The binomial's n, if it is known. Otherwise it is fitted too.

    Examples
    --------
    >>> best = fit_distribution([0, 0, 1, 1, 2, 2, 3, 7])[0]
    >>> best.name, best.parameters
    ('poisson', {'rate': 2.0})
    """
    sample = _summarise(as_sample(x, "x"))
    are_counts = sample.values[0] >= 0 and not (sample.values % 1).any()
    if discrete is None:
        discrete = trials is not None or bool(are_counts and not _is_too_wide_for_counts(sample))
    if not check_flag("discrete", discrete):
        if trials is not None:
            raise ValueError("trials applies only to counts. Leave it out, or pass discrete=True.")
        candidates = _densities(sample)
    elif are_counts:
        candidates = _masses(sample, trials)
    else:
        raise ValueError("Counts must be whole and not negative. Pass discrete=False.")
    return sorted((_judge(each, sample, discrete) for each in candidates), key=lambda fit: fit.bic)


def _summarise(x: Floats) -> _Sample:
    values, counts = np.unique(x, return_counts=True)
    # Measured from one of the values and scaled to 1, nothing cancels, overflows or vanishes.
    size = (values[-1] - values[0]) or 1.0
    scaled = (x - values[0]) / size
    mean = x.mean() if values[0] < values[-1] else values[0]
    return _Sample(values, counts, float(mean), float(size * scaled.std()))


def _is_too_wide_for_counts(sample: _Sample) -> bool:
    """Whether whole numbers, such as ages in years, are rather rounded measurements."""
    if sample.deviation <= _FINELY_ROUNDED:
        return False
    n, dispersion = sample.counts.sum(), sample.deviation / sample.mean * sample.deviation
    chance_if_poisson = scipy.stats.chi2.sf(n * dispersion, n - 1)  # Fisher's dispersion test.
    return bool(dispersion > _MAX_DISPERSION and chance_if_poisson < _BEYOND_CHANCE)


def _densities(sample: _Sample) -> Iterator[_Candidate]:
    values, _, mean, deviation = sample
    if len(values) < 2:
        raise ValueError(f"Every value of x is {mean:g}, and no density fits a constant.")
    yield _Candidate(
        "normal", {"mean": mean, "std": deviation}, scipy.stats.norm(mean, deviation), 2
    )
    if values[0] >= 0:
        yield _Candidate("exponential", {"rate": 1 / mean}, scipy.stats.expon(scale=mean), 1)


def _masses(sample: _Sample, trials: int | None) -> Iterator[_Candidate]:
    highest, mean = int(sample.values[-1]), sample.mean
    if highest <= 1:
        yield _Candidate("bernoulli", {"p": mean}, scipy.stats.bernoulli(mean), 1)
    if trials is not None:
        n = check_integer("trials", trials, at_least=max(highest, 1))
    else:  # With a variance as large as the mean, the best n is infinite: that is the Poisson.
        n = _likeliest_trials(sample) if highest > 1 and sample.deviation**2 < mean else 1
    if n > 1:
        n_fitted = 1 + (trials is None)
        yield _Candidate(
            "binomial", {"n": n, "p": mean / n}, scipy.stats.binom(n, mean / n), n_fitted
        )
    yield _Candidate("poisson", {"rate": mean}, scipy.stats.poisson(mean), 1)


def _likeliest_trials(sample: _Sample) -> int:
    """The likelihood, at p = mean / n, has one peak in n (DeRiggi, 1983). Bracket it, and halve."""

    def is_rising(n: int) -> bool:
        trials = np.array([[n], [n + 1]])
        here, next_up = (
            scipy.stats.binom.logpmf(sample.values, trials, sample.mean / trials) @ sample.counts
        )
        return bool(next_up > here)

    low = high = int(sample.values[-1])
    while high < _MAX_TRIALS and is_rising(high):
        low, high = high + 1, 2 * high
    return low + bisect_left(range(low, high), True, key=lambda n: not is_rising(n))


def _judge(candidate: _Candidate, sample: _Sample, discrete: bool) -> Fit:
    name, parameters, distribution, n_fitted = candidate
    values, counts, n = sample.values, sample.counts, sample.counts.sum()
    log_likelihood = float(
        (distribution.logpmf if discrete else distribution.logpdf)(values) @ counts
    )
    up_to, fitted_up_to = counts.cumsum() / n, distribution.cdf(values)
    fitted_below = distribution.cdf(values - 1) if discrete else fitted_up_to
    gap = max(abs(up_to - fitted_up_to).max(), abs(up_to - counts / n - fitted_below).max())
    bic = n_fitted * np.log(n) - 2 * log_likelihood
    return Fit(name, parameters, distribution, log_likelihood, float(bic), float(gap))
