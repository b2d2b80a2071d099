"""Information, distributions, diagnostics and A/B tests. Each is imported when first used."""

from typing import TYPE_CHECKING

from plainfit._runtime.lazy import lazy_names

if TYPE_CHECKING:
    from plainfit.stats.bootstrap import bias_variance as bias_variance
    from plainfit.stats.collinearity import vif as vif
    from plainfit.stats.distributions import fit_distribution as fit_distribution
    from plainfit.stats.drift import psi as psi
    from plainfit.stats.experiments import ab_test as ab_test
    from plainfit.stats.information import entropy as entropy
    from plainfit.stats.information import gini_impurity as gini_impurity
    from plainfit.stats.information import information_gain as information_gain
    from plainfit.stats.information import posterior as posterior
    from plainfit.stats.multiple_tests import bonferroni as bonferroni
    from plainfit.stats.multiple_tests import holm as holm
    from plainfit.stats.planning import ab_sample_size as ab_sample_size
    from plainfit.stats.verdicts import silhouette_verdict as silhouette_verdict

__getattr__, __dir__, __all__ = lazy_names(
    __name__,
    {
        "bootstrap": ["bias_variance"],
        "collinearity": ["vif"],
        "distributions": ["fit_distribution"],
        "drift": ["psi"],
        "experiments": ["ab_test"],
        "information": ["entropy", "gini_impurity", "information_gain", "posterior"],
        "multiple_tests": ["bonferroni", "holm"],
        "planning": ["ab_sample_size"],
        "verdicts": ["silhouette_verdict"],
    },
)
