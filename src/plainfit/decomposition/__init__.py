"""Fewer columns that keep most of the variance."""

from plainfit.decomposition.pca import PCA

__all__ = ["PCA"]
