"""Check each kernel that depends on the vector width once, then print that width."""

import numpy as np
import sklearn.cluster
import sklearn.svm
from numpy.testing import assert_allclose, assert_array_equal

from plainfit._runtime.simd.vector import REGISTER_BYTES
from plainfit.cluster import KMeans
from plainfit.neighbors import NearestNeighbors
from plainfit.svm import SVC
from tests.distance.hard_data import hard_rows, lowest_first, squared_distances


def main():
    for kind, n_columns in [("ties", 3), ("coordinates", 13), ("outliers", 13)]:
        X = hard_rows(kind, 2601, n_columns)
        distances, rows = NearestNeighbors().fit(X).kneighbors(Q := X[:530] + X[::-1][:530] - X[0])
        assert_array_equal((distances, rows), lowest_first(np.sqrt(squared_distances(Q, X)), 5))

    X = hard_rows("normal", 1501, 13)
    ours, theirs = (
        cls(9, tol=0, random_state=0).fit(X) for cls in (KMeans, sklearn.cluster.KMeans)
    )
    assert_array_equal(ours.labels_, theirs.labels_)

    y = X[:, 0] * X[:, 1] > 0
    ours, theirs = (cls().fit(X, y) for cls in (SVC, sklearn.svm.SVC))
    assert_allclose(ours.decision_function(X), theirs.decision_function(X), atol=5e-3)

    print(REGISTER_BYTES)


if __name__ == "__main__":
    main()
