"""Making a model's probabilities mean what they say."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from plainfit._runtime.arrays import Floats

TINY = 1e-15
_NEWTON_STEPS = 25
_MOST_CELLS = 100_000


class Calibration(NamedTuple):
    """q ∝ ((1 − smoothing)·p + smoothing·shares)^sharpness · shares^prior_power

    p are a model's probabilities, and `shares` those of the classes among the training rows. The
    defaults change nothing; a sharpness of 0 with a power of 1 ignores the model.
    """

    smoothing: float = 0.0
    sharpness: float = 1.0
    prior_power: float = 0.0

    @property
    def is_fitted(self) -> bool:
        return (self.sharpness, self.prior_power) != (1, 0)

    def apply(self, probabilities: Floats, shares: Floats) -> Floats:
        smoothed = (1 - self.smoothing) * probabilities + self.smoothing * shares
        if not self.is_fitted:
            return smoothed
        logs = _logs(smoothed, shares)
        return np.exp(_log_softmax(self.sharpness * logs[0] + self.prior_power * logs[1])).T


def fit_calibration(
    probabilities: Floats,
    codes: NDArray[np.intp],
    weights: Floats,
    shares: Floats,
    smoothing: float,
) -> Calibration:
    """The calibration with the least log loss on out-of-fold probabilities.

    It is kept only if it gains more than two free parameters would by chance (Akaike's estimate of
    the loss on further rows). As in Platt's method the targets are a little short of 0 and 1, so
    that rows which are all predicted rightly do not lead to certainty.
    """
    plain = Calibration(smoothing)
    some = slice(None, None, -(-probabilities.size // _MOST_CELLS))
    codes, weights = codes[some], weights[some] / weights[some].sum()
    logs = _logs(plain.apply(probabilities[some], shares), shares)
    n_rows = 1 / np.sum(weights**2)
    doubt = 1 / (n_rows + 2)
    targets = (1 - doubt) * (codes == np.arange(len(shares))[:, None]) + doubt * shares[:, None]
    start = np.array([1.0, 0.0])
    powers, gain = _newton(logs, targets, weights, start)
    if gain * n_rows <= len(start):
        return plain
    if powers[0] < 0:  # A model that seems to be reliably wrong has learnt noise.
        powers = np.array([0.0, 1.0])
    return Calibration(smoothing, *powers.tolist())


def _logs(probabilities: Floats, shares: Floats) -> Floats:
    """Both logarithms, as (2, n_classes, n_rows): sums over few classes are quicker so."""
    logs = np.empty((2, *probabilities.T.shape))
    logs[0], logs[1] = np.log(probabilities.T + TINY), np.log(shares + TINY)[:, None]
    return logs


def _log_softmax(scores: Floats) -> Floats:
    shifted = scores - scores.max(axis=0)
    return np.asarray(shifted - np.log(np.exp(shifted).sum(axis=0)))


def _newton(logs: Floats, targets: Floats, weights: Floats, powers: Floats) -> tuple[Floats, float]:
    """The powers with the least cross-entropy, and how much less it is than at the start."""

    def judge(powers: Floats) -> tuple[float, Floats]:
        log_shares = _log_softmax(powers[0] * logs[0] + powers[1] * logs[1])
        return -float((targets * log_shares).sum(axis=0) @ weights), np.exp(log_shares)

    wanted = (logs * targets).sum(axis=1) @ weights
    first, fitted = judge(powers)
    loss = first
    for _ in range(_NEWTON_STEPS):
        means = (logs * fitted).sum(axis=1)
        centred = logs - means[:, None]
        hessian = np.einsum("aki,bki->ab", centred * (fitted * weights), centred)
        # With even shares their power has no effect, and the small ridge keeps it where it is.
        step = np.linalg.solve(hessian + 1e-6 * np.eye(2), means @ weights - wanted)
        while (trial := judge(powers - step))[0] > loss and np.abs(step).max() > 1e-6:
            step /= 4
        if trial[0] > loss - 1e-7:
            break
        powers, (loss, fitted) = powers - step, trial
    return powers, first - loss
