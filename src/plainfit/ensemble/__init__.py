"""Random forests for classification and regression."""

from plainfit.ensemble._classifier import RandomForestClassifier
from plainfit.ensemble._regressor import RandomForestRegressor

__all__ = ["RandomForestClassifier", "RandomForestRegressor"]
