"""Each distance and kernel, as three steps: prepare the rows, sum terms, finish the sums."""

from collections.abc import Callable
from typing import Self

import numpy as np

from plainfit._data.blocks import Rows
from plainfit._data.features import Matrix
from plainfit._distance import terms
from plainfit._distance.dense import DenseChords, DenseSums, take_decays, take_roots
from plainfit._distance.inputs import is_sparse, unit_rows
from plainfit._distance.sparse import SparseSums
from plainfit._distance.terms import Array, Term
from plainfit._distance.tiles import TILE_ROWS

type Sums = Callable[[Matrix], Array]


class Measure:
    """A function of two rows. By itself, their product."""

    term: Term = terms.PlainProducts()
    search_term: Term = None  # Given, a tree can prune with it.
    takes_sparse = is_symmetric = True
    dtype: type = np.float64  # Of dense sums.
    cell_work = 1 / 8  # Simple operations for each column of a pair: one fills a vector.
    rows_at_once = TILE_ROWS  # Fewer take just as long.
    holds_gil = False  # Then threads do not help, and only delay Ctrl-C.
    units: tuple[Array, Array] | None = None

    def pair_work(self, n_columns: int) -> int:
        """About how many simple operations a pair of rows takes. It sizes tasks, for Ctrl-C."""
        return 4 + int(n_columns * self.cell_work)

    def in_units(self, origin: Array, factors: Array) -> Self:
        """Measure (x − origin) × factors. The origin keeps far rows from losing their digits."""
        self.units, self.takes_sparse = (origin, factors), False
        return self

    def threads(self, n_jobs: int | None) -> int | None:
        """The `n_jobs` that suits this measure, where the user has left it open."""
        return 1 if n_jobs is None and self.holds_gil else n_jobs

    def prepare(self, X: Matrix) -> Matrix:
        return X if self.units is None else (X - self.units[0]) * self.units[1]

    def against(self, Y: Matrix) -> Sums:
        """A function from rows to their sums with each row of Y, and perhaps spare columns."""
        return SparseSums(self.term, Y) if is_sparse(Y) else DenseSums(self.term, Y, self.dtype)

    def finish(self, sums: Array) -> Array:
        """Turn a contiguous array of sums into values, in place."""
        return sums

    def sum_at(self, distances: Array) -> Array:
        """The inverse of `finish`, for a distance."""
        return distances


class SquaredEuclidean(Measure):
    """Columns are subtracted first: ‖x‖² − 2x·y + ‖y‖² cancels to noise far from the origin."""

    term, search_term = terms.FusedSquaredGaps(), terms.SquaredGaps()


class Euclidean(SquaredEuclidean):
    def finish(self, sums: Array) -> Array:
        take_roots(sums.reshape(-1))
        return sums

    def sum_at(self, distances: Array) -> Array:
        return distances**2


class Manhattan(Measure):
    term = search_term = terms.AbsoluteGaps()


class Chebyshev(Measure):
    term = search_term = terms.LargestGap()
    takes_sparse = False


class Minkowski(Measure):
    def __init__(self, p: float) -> None:
        self.p = p
        self.term = terms.WholePoweredGaps(int(p)) if p in range(17) else terms.PoweredGaps(p)
        self.search_term = self.term
        self.cell_work = 80 if isinstance(self.term, terms.PoweredGaps) else p / 4

    def finish(self, sums: Array) -> Array:
        if np.isinf(sums).any():
            raise ValueError(
                f"Differences raised to the power p={self.p:g} overflow. Scale the columns, or "
                "use metric='chebyshev', which a large p approaches."
            )
        return np.power(sums, 1 / self.p, out=sums)

    def sum_at(self, distances: Array) -> Array:
        return distances**self.p


class CosineSimilarity(Measure):
    def prepare(self, X: Matrix) -> Matrix:
        return unit_rows(X, self.dtype)


class Cosine(SquaredEuclidean):
    """1 − cos θ: half the squared distance of unit rows. A row of zeros is 1 from every row."""

    def prepare(self, X: Matrix) -> Matrix:
        return unit_rows(X, self.dtype)

    def against(self, Y: Matrix) -> Sums:
        return SparseSums(self.term, Y, unit=True) if is_sparse(Y) else DenseChords(Y)

    def finish(self, sums: Array) -> Array:
        return np.multiply(sums, 0.5, out=sums)

    def sum_at(self, distances: Array) -> Array:
        return 2 * distances


class Mahalanobis(Euclidean):
    """The Euclidean distance between rows (x − origin) @ whitening."""

    takes_sparse = False

    def __init__(self, origin: Array, whitening: Array) -> None:
        self.origin, self.whitening = origin, whitening

    def prepare(self, X: Matrix) -> Matrix:
        # BLAS may round copies of one row differently, and they would then not tie.
        whiten = DenseSums(terms.PlainProducts(), self.whitening.T)
        n_axes = self.whitening.shape[1]
        rows = Rows(X)
        return rows.stack(lambda block: whiten(block.X - self.origin)[:, :n_axes], cost=n_axes)


class Precomputed(Measure):
    """Each row already holds its values with the others, so a row of Y is just its own number."""

    takes_sparse = is_symmetric = False

    def against(self, Y: Matrix) -> Sums:
        return lambda X: X.take(Y[:, 0], axis=1).astype(np.float64, copy=False)


class Gaussian(Measure):
    """exp(−γ‖x − y‖²)"""

    term = terms.FusedSquaredGaps()

    def __init__(self, gamma: float) -> None:
        self.gamma = gamma

    def finish(self, sums: Array) -> Array:
        take_decays(sums.reshape(-1), float(self.gamma))
        return sums


class Polynomial(Measure):
    """(γ x·y + c)ᵈ"""

    def __init__(self, gamma: float, coef0: float, degree: float) -> None:
        self.gamma, self.coef0, self.degree = gamma, coef0, degree

    def finish(self, sums: Array) -> Array:
        sums *= self.gamma
        sums += self.coef0
        if self.degree not in range(2, 9):
            return np.power(sums, self.degree, out=sums)
        base = sums.copy()
        for _ in range(int(self.degree) - 1):  # Many times quicker than `power`.
            sums *= base
        return sums


class Sigmoid(Measure):
    """tanh(γ x·y + c)"""

    def __init__(self, gamma: float, coef0: float) -> None:
        self.gamma, self.coef0 = gamma, coef0

    def finish(self, sums: Array) -> Array:
        sums *= self.gamma
        sums += self.coef0
        return np.tanh(sums, out=sums)
