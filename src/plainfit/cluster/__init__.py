"""k-means clustering."""

from plainfit.cluster.kmeans import KMeans
from plainfit.cluster.seeding import kmeans_plusplus

__all__ = ["KMeans", "kmeans_plusplus"]
