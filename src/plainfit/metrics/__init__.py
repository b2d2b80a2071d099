"""Scores and losses of predictions. Each module is imported when one of its names is first used."""

from typing import TYPE_CHECKING

from plainfit._runtime.lazy import lazy_names

if TYPE_CHECKING:
    from plainfit.metrics.accuracy import accuracy_score as accuracy_score
    from plainfit.metrics.pairwise import pairwise_distances as pairwise_distances
    from plainfit.metrics.probability import log_loss as log_loss
    from plainfit.metrics.regression import mean_absolute_error as mean_absolute_error
    from plainfit.metrics.regression import mean_squared_error as mean_squared_error
    from plainfit.metrics.regression import r2_score as r2_score
    from plainfit.metrics.regression import root_mean_squared_error as root_mean_squared_error
    from plainfit.metrics.silhouette import silhouette_samples as silhouette_samples
    from plainfit.metrics.silhouette import silhouette_score as silhouette_score

__getattr__, __dir__, __all__ = lazy_names(
    __name__,
    {
        "accuracy": ["accuracy_score"],
        "pairwise": ["pairwise_distances"],
        "probability": ["log_loss"],
        "regression": [
            "mean_absolute_error",
            "mean_squared_error",
            "r2_score",
            "root_mean_squared_error",
        ],
        "silhouette": ["silhouette_samples", "silhouette_score"],
    },
)
