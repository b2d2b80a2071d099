"""Linear models. Each is a loss, a penalty and a solver that reaches their optimum."""

from typing import TYPE_CHECKING

from plainfit._runtime.lazy import lazy_names

if TYPE_CHECKING:
    from plainfit.linear_model.coefficient_paths import enet_path as enet_path
    from plainfit.linear_model.coefficient_paths import lasso_path as lasso_path
    from plainfit.linear_model.lasso import ElasticNet as ElasticNet
    from plainfit.linear_model.lasso import Lasso as Lasso
    from plainfit.linear_model.lasso_cv import ElasticNetCV as ElasticNetCV
    from plainfit.linear_model.lasso_cv import LassoCV as LassoCV
    from plainfit.linear_model.least_squares import LinearRegression as LinearRegression
    from plainfit.linear_model.least_squares import Ridge as Ridge
    from plainfit.linear_model.logistic import LogisticRegression as LogisticRegression
    from plainfit.linear_model.logistic_cv import LogisticRegressionCV as LogisticRegressionCV
    from plainfit.linear_model.poisson import PoissonRegressor as PoissonRegressor
    from plainfit.linear_model.ridge_cv import RidgeCV as RidgeCV
    from plainfit.linear_model.robust import HuberRegressor as HuberRegressor
    from plainfit.linear_model.robust import QuantileRegressor as QuantileRegressor
    from plainfit.linear_model.sgd_classifier import SGDClassifier as SGDClassifier
    from plainfit.linear_model.sgd_regressor import SGDRegressor as SGDRegressor
    from plainfit.linear_model.summary import Summary as Summary

__getattr__, __dir__, __all__ = lazy_names(
    __name__,
    {
        "coefficient_paths": ["enet_path", "lasso_path"],
        "lasso": ["ElasticNet", "Lasso"],
        "lasso_cv": ["ElasticNetCV", "LassoCV"],
        "least_squares": ["LinearRegression", "Ridge"],
        "logistic": ["LogisticRegression"],
        "logistic_cv": ["LogisticRegressionCV"],
        "poisson": ["PoissonRegressor"],
        "ridge_cv": ["RidgeCV"],
        "robust": ["HuberRegressor", "QuantileRegressor"],
        "sgd_classifier": ["SGDClassifier"],
        "sgd_regressor": ["SGDRegressor"],
        "summary": ["Summary"],
    },
)
