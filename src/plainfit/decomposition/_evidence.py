"""How many axes stand out from the noise.

Minka, "Automatic choice of dimensionality for PCA", 2000.
"""

import numpy as np
from scipy.special import gammaln

from plainfit._runtime.arrays import Floats


def likeliest_count(variances: Floats, n_samples: float) -> int:
    """The number of axes with the most evidence, given every axis's variance."""
    most = len(variances) - 1
    if (rank := np.count_nonzero(variances)) <= most:
        return int(rank)  # These explain the data exactly.
    with np.errstate(divide="ignore", invalid="ignore"):
        evidence = [_log_evidence(variances, k, n_samples) for k in range(1, most + 1)]
    # The approximation breaks down between equal variances.
    return 1 + int(np.argmax(np.nan_to_num(evidence, nan=-np.inf, posinf=-np.inf))) if most else 0


def _log_evidence(variances: Floats, k: int, n_samples: float) -> float:
    d, kept = len(variances), variances[:k]
    noise = variances[k:].mean()
    halves = (d - np.arange(k)) / 2
    log_prior = (gammaln(halves) - halves * np.log(np.pi) - np.log(2)).sum()
    log_likelihood = -n_samples / 2 * (np.log(kept).sum() + (d - k) * np.log(noise))

    fitted = np.append(kept, np.full(d - k, noise))
    i, j = np.triu_indices(k, 1, d)
    curvatures = n_samples * (variances[i] - variances[j]) * (1 / fitted[j] - 1 / fitted[i])
    log_volume = (len(i) + k) * np.log(2 * np.pi) - np.log(curvatures).sum() - k * np.log(n_samples)
    return float(log_prior + log_likelihood + log_volume / 2)
