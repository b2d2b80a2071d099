"""Support vector machines. Each module is imported when one of its names is first used."""

from typing import TYPE_CHECKING

from plainfit._runtime.lazy import lazy_names

if TYPE_CHECKING:
    from plainfit.svm.linear import LinearSVC as LinearSVC
    from plainfit.svm.svc import SVC as SVC

__getattr__, __dir__, __all__ = lazy_names(__name__, {"linear": ["LinearSVC"], "svc": ["SVC"]})
