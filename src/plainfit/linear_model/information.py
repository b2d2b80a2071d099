"""What the data say about a fit's coefficients: Fisher's information, and when there is none."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from plainfit._data.blocks import Block, Rows
from plainfit._runtime.arrays import Floats
from plainfit.losses.formulas import Logistic, Loss, Squared
from plainfit.optimize.design import dense_slabs
from plainfit.optimize.factorisation import factorise
from plainfit.optimize.minimise import Problem, best_intercepts

_RUNAWAY_MOVE = 0.25
_MAX_NAMED, _MAX_COLUMNS = 10, 10_000


class Information:
    """Works in whitened coordinates u, in which the information matrix is the identity.

    `whitening` takes a step in u to one in the intercept, if there is one, and the coefficients.
    """

    def __init__(self, problem: Problem, loss: Loss, scores: Floats, names: list[str]) -> None:
        X, y, weights, fit_intercept, _ = problem
        self.problem, self.loss, self.names, self.scores = problem, loss, names, scores
        self.weights = np.ones(len(y)) if weights is None else weights
        self.df_residual = problem.total_weight - len(names) - fit_intercept
        if self.df_residual <= 0 or len(y) < len(names):
            raise ValueError(
                f"Standard errors need more rows than terms, but the rows count for "
                f"{problem.total_weight:g} and there are {len(names) + fit_intercept} terms."
            )
        if len(names) > _MAX_COLUMNS:
            raise ValueError(f"summary takes up to {_MAX_COLUMNS:,} columns, not {len(names):,}.")
        values, self.slopes, self.curvatures = np.broadcast_arrays(*loss.derivatives(y, scores))
        self.deviance = 2 * (self.weights @ values)
        self.is_linear = isinstance(loss, Squared)
        self.dispersion = self.deviance / self.df_residual if self.is_linear else 1.0

        self.rows = Rows(X, weights=weights)
        factors = factorise(self.rows, fit_intercept)
        if factors.aliased.any():
            raise ValueError(
                f"These columns are aliased: {self._named(factors.aliased)}. Each is constant or a "
                "combination of others, so its coefficient is not determined. Drop one from each "
                "dependency, such as one level of each category."
            )
        self.spreads = np.linalg.norm(factors.root, axis=0)
        if not self.is_linear:
            masses = np.maximum(self.weights * self.curvatures, 1e-300)
            factors = factorise(Rows(X, weights=masses), fit_intercept)
            if factors.aliased.any():
                raise self._separation(factors.aliased)
        self.mean, self.inverse = factors.sums.mean, factors.inverse
        self.ones = np.full(int(fit_intercept), factors.sums.weight**-0.5)
        self.whitening = np.pad(self.inverse, (len(self.ones), 0))
        self.whitening[: len(self.ones)] = np.append(self.ones, -self.mean @ self.inverse)
        self._require_optimum()

    def covariance(self) -> Floats:
        return np.asarray(self.dispersion * self.whitening @ self.whitening.T)

    def robust_covariance(self) -> Floats:
        return self.whitening @ self._meat() @ self.whitening.T

    def null_deviance(self) -> Any:
        """The deviance of the intercept alone, or of scores of 0 if there is none."""
        y, ones = self.problem.y, self.problem.fit_intercept
        constant = best_intercepts(self.loss, y, self.weights) * ones
        return 2 * (self.weights @ self.loss.derivatives(y, constant)[0])

    def wald_statistic(self, is_robust: bool) -> Any:
        """For least squares: the test that every coefficient but the intercept is 0."""
        first = len(self.ones)
        fitted = self.rows.reduce(self._products, self.weights * self.scores)[first:]
        if not is_robust:
            return fitted @ fitted / self.dispersion
        return fitted @ np.linalg.lstsq(self._meat()[first:, first:], fitted)[0]

    def _whitened(self, block: Block) -> Iterator[tuple[slice, Floats]]:
        for rows, slab in dense_slabs(block.X):
            ones = np.broadcast_to(self.ones, (len(slab), len(self.ones)))
            place = slice(block.rows.start + rows.start, block.rows.start + rows.stop)
            yield place, np.hstack([ones, (slab - self.mean) @ self.inverse])

    def _products(self, block: Block, factors: Floats) -> Any:
        return sum(factors[rows] @ U for rows, U in self._whitened(block))

    def _meat(self) -> Floats:
        """HC3: the gradients' scatter, with each as large as it would be with its row left out."""

        def scatter(block: Block) -> Any:
            total = np.zeros_like(self.whitening)
            for rows, U in self._whitened(block):
                free = 1 - self.curvatures[rows] * np.einsum("ij,ij->i", U, U)
                if free.min() < 1e-9:
                    raise ValueError(
                        f"HC3 is undefined: row {rows.start + free.argmin()} alone decides a "
                        "coefficient. Drop that row or its column, or use classical errors."
                    )
                U *= (np.sqrt(self.weights[rows]) * self.slopes[rows] / free)[:, None]
                total += U.T @ U
            return total

        return np.asarray(self.rows.reduce(scatter, cost=len(self.mean)))

    def _require_optimum(self) -> None:
        """At a finite optimum Newton's next step is tiny. On the way to an infinite one it gains
        next to nothing, yet still moves some rows' scores by about 1."""
        step = self.rows.reduce(self._products, -self.weights * self.slopes, cost=len(self.mean))
        rounding = 1e-20 * (self.weights @ self.scores**2)
        if step @ step > 1e-2 * self.dispersion + 1e-6 * self.deviance + rounding:
            raise ValueError(
                "The coefficients are not the best fit to this data. Pass the X, y and "
                "sample_weight that the model was fitted to, and check that the fit converged."
            )
        if self.is_linear:
            return
        turn = self.inverse @ step[len(self.ones) :]
        moves = self.problem.X @ turn + (self.ones @ step[: len(self.ones)] - self.mean @ turn)
        if abs(moves).max() > _RUNAWAY_MOVE:
            shares = abs(turn) * self.spreads
            raise self._separation(shares > 0.01 * shares.max())

    def _separation(self, columns: NDArray[np.bool_]) -> ValueError:
        outcome = "the class" if isinstance(self.loss, Logistic) else "a count of 0"
        return ValueError(
            f"Perfect separation: in some rows, {self._named(columns)} predict {outcome} without "
            "error, so the best coefficients are infinite and have no standard errors. Drop or "
            "merge those columns, or fit with a penalty."
        )

    def _named(self, columns: NDArray[np.bool_]) -> str:
        names = [repr(self.names[j]) for j in np.flatnonzero(columns)]
        more = f" and {len(names) - _MAX_NAMED} more" * (len(names) > _MAX_NAMED)
        return ", ".join(names[:_MAX_NAMED]) + more
