"""Exact nearest neighbours: search, classification and regression."""

from plainfit.neighbors.classifier import KNeighborsClassifier
from plainfit.neighbors.nearest import NearestNeighbors
from plainfit.neighbors.regressor import KNeighborsRegressor

__all__ = ["KNeighborsClassifier", "KNeighborsRegressor", "NearestNeighbors"]
