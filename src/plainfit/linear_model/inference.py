"""Standard errors, intervals and tests for an unpenalised fit."""

from typing import Any, ClassVar

import numpy as np
import scipy.special

from plainfit._data.features import check_features, check_fitted
from plainfit._data.parameters import check_choice, check_number
from plainfit._data.precision import unrounded
from plainfit._data.targets import check_numbers, check_weights
from plainfit._linear.fitting import dense_coef, weighted_rows
from plainfit._runtime.arrays import Floats
from plainfit.linear_model.information import Information
from plainfit.linear_model.summary import Summary
from plainfit.losses.formulas import Logistic, Loss, Poisson, Squared
from plainfit.optimize.minimise import Problem

_KINDS: dict[type, tuple[str, str | None]] = {
    Squared: ("Least squares", None),
    Logistic: ("Logistic regression", "odds_ratio"),
    Poisson: ("Poisson regression", "rate_ratio"),
}


class Inference:
    """Gives `summary` to a linear model whose loss is a negative log-likelihood."""

    _likelihood: ClassVar[Loss]

    def summary(
        self: Any,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        cov_type: str = "classical",
        confidence: float = 0.95,
    ) -> Summary:
        """Standard errors, intervals, p-values and goodness of fit, for an unpenalised model.

        Parameters
        ----------
        X, y, sample_weight
            The data that the model was fitted to. A weight counts as that many rows.
        cov_type : "classical" or "HC3", default="classical"
            HC3 stays valid when the rows' variance is not what the model assumes.
        confidence : float, default=0.95

        Raises
        ------
        ValueError
            If the fit is penalised, was made on other data, or has no single finite optimum. The
            message names the columns that are aliased or that separate the outcomes.
        """
        check_choice("cov_type", cov_type, ("classical", "HC3"))
        confidence = check_number("confidence", confidence, above=0, below=1)
        check_fitted(self, "coef_")
        if cure := self._restraint():
            raise ValueError(
                "A penalised, constrained or reweighted fit is biased, so its standard errors and "
                f"p-values would mislead. Fit again with {cure}."
            )
        coef, intercept = dense_coef(self), np.ravel(unrounded(self, "intercept_"))
        if len(coef) > 1:
            raise ValueError("summary describes one target or two classes. Fit one model for each.")
        X = check_features(self, X, reset=False, sparse="csr")
        y, weights = (
            self._likelihood_target(y, X.shape[0]),
            check_weights(sample_weight, X.shape[0]),
        )
        problem = weighted_rows(Problem(X, y, weights, self.fit_intercept))
        names = list(getattr(self, "feature_names_in_", [f"x{j}" for j in range(X.shape[1])]))
        scores = self._checked_scores(problem.X).ravel()
        estimates = np.append(intercept[: int(self.fit_intercept)], coef)
        information = Information(problem, self._likelihood, scores, names)
        return _summarise(information, estimates, cov_type, confidence)

    def _likelihood_target(self, y: Any, n_rows: int) -> Floats:
        return check_numbers(y, n_rows, several_outputs=np.shape(y)[1:] == (1,)).ravel()


def _summarise(found: Information, coef: Floats, cov_type: str, confidence: float) -> Summary:
    covariance = found.robust_covariance() if cov_type == "HC3" else found.covariance()
    std_error = np.sqrt(covariance.diagonal())
    is_linear, level = isinstance(found.loss, Squared), (1 + confidence) / 2
    with np.errstate(divide="ignore", invalid="ignore"):
        statistic = coef / std_error
        figures = _linear_figures(found, cov_type) if is_linear else _deviance_figures(found)
    if has_t := is_linear and cov_type == "classical":
        tails = scipy.special.stdtr(found.df_residual, -abs(statistic))
        reach = scipy.special.stdtrit(found.df_residual, level) * std_error
    else:
        tails, reach = scipy.special.ndtr(-abs(statistic)), scipy.special.ndtri(level) * std_error
    figures["aic"] = 2 * len(coef) - 2 * figures["log_likelihood"]
    figures = {"n": found.problem.total_weight, "df_residual": found.df_residual} | figures
    name, ratio_name = _KINDS[type(found.loss)]
    return Summary(
        title=f"{name}, with {cov_type} standard errors",
        terms=["intercept"] * found.problem.fit_intercept + found.names,
        coef=coef,
        std_error=std_error,
        statistic=statistic,
        p_value=2 * tails,
        lower=coef - reach,
        upper=coef + reach,
        covariance=covariance,
        confidence=confidence,
        distribution="t" if has_t else "z",
        fit={key: float(value) for key, value in figures.items()},
        ratio_name=ratio_name,
    )


def _linear_figures(found: Information, cov_type: str) -> dict[str, Any]:
    n, df_model, df_residual = found.problem.total_weight, len(found.names), found.df_residual
    unexplained = found.deviance / found.null_deviance()
    f_statistic = found.wald_statistic(cov_type == "HC3") / df_model
    return {
        "r_squared": 1 - unexplained,
        "adjusted_r_squared": 1 - unexplained * (df_model + df_residual) / df_residual,
        "residual_std_error": np.sqrt(found.dispersion),
        "f_statistic": f_statistic,
        "f_p_value": scipy.special.fdtrc(df_model, df_residual, f_statistic),
        "log_likelihood": -n / 2 * (np.log(2 * np.pi * found.deviance / n) + 1),
    }


def _deviance_figures(found: Information) -> dict[str, Any]:
    y, null, saturated = found.problem.y, found.null_deviance(), 0.0
    if isinstance(found.loss, Poisson):
        saturated = found.weights @ (scipy.special.xlogy(y, y) - y - scipy.special.gammaln(y + 1))
    return {
        "deviance": found.deviance,
        "null_deviance": null,
        "pseudo_r_squared": 1 - found.deviance / null,
        "log_likelihood": saturated - found.deviance / 2,
    }
