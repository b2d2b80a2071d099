"""Bayes' rule, with the columns taken to be independent within each class."""

from typing import TYPE_CHECKING

from plainfit._runtime.lazy import lazy_names

if TYPE_CHECKING:
    from plainfit.naive_bayes.categorical import CategoricalNB as CategoricalNB
    from plainfit.naive_bayes.counts import BernoulliNB as BernoulliNB
    from plainfit.naive_bayes.counts import MultinomialNB as MultinomialNB
    from plainfit.naive_bayes.gaussian import GaussianNB as GaussianNB
    from plainfit.naive_bayes.mixed import MixedNB as MixedNB

__getattr__, __dir__, __all__ = lazy_names(
    __name__,
    {
        "categorical": ["CategoricalNB"],
        "counts": ["BernoulliNB", "MultinomialNB"],
        "gaussian": ["GaussianNB"],
        "mixed": ["MixedNB"],
    },
)
