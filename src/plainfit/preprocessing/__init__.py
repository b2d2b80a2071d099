"""Turning raw columns into what a model takes."""

from typing import TYPE_CHECKING

from plainfit._runtime.lazy import lazy_names

if TYPE_CHECKING:
    from plainfit.preprocessing.standard_scaler import StandardScaler as StandardScaler
    from plainfit.preprocessing.table_encoder import TableEncoder as TableEncoder

__getattr__, __dir__, __all__ = lazy_names(
    __name__, {"standard_scaler": ["StandardScaler"], "table_encoder": ["TableEncoder"]}
)
