"""The model file. Its format is described in docs/model-file.md."""

from typing import TYPE_CHECKING

from plainfit._runtime.lazy import lazy_names

if TYPE_CHECKING:
    from plainfit.store.model_file import load as load
    from plainfit.store.model_file import save as save

__getattr__, __dir__, __all__ = lazy_names(__name__, {"model_file": ["load", "save"]})
