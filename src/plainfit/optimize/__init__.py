"""Solvers. `gradient_descent` is public; the others serve the linear models."""

from typing import TYPE_CHECKING

from plainfit._runtime.lazy import lazy_names

if TYPE_CHECKING:
    from plainfit.optimize.descent import gradient_descent as gradient_descent
    from plainfit.optimize.stopping import Descent as Descent
    from plainfit.optimize.stopping import DivergenceError as DivergenceError

__getattr__, __dir__, __all__ = lazy_names(
    __name__, {"descent": ["gradient_descent"], "stopping": ["Descent", "DivergenceError"]}
)
