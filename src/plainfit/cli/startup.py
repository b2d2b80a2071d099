"""Starting a short run quickly."""

import importlib
import sys
from types import ModuleType
from typing import Any

# scikit-learn imports these on loading, which takes half a second, but no command uses them.
_UNUSED_BY_SKLEARN = ("pandas", "scipy.stats")


class _Deferred(ModuleType):
    """Stands in for a module, and imports it if any of its names is used after all."""

    def __getattr__(self, name: str) -> Any:
        self.withdraw()
        return getattr(importlib.import_module(self.__name__), name)

    def withdraw(self) -> None:
        if sys.modules.get(self.__name__) is self:
            del sys.modules[self.__name__]


def import_sklearn() -> None:
    """Import scikit-learn's base alone. Later imports of what it left out work as ever."""
    absent = [_Deferred(name) for name in _UNUSED_BY_SKLEARN if name not in sys.modules]
    sys.modules.update({module.__name__: module for module in absent})
    try:
        importlib.import_module("sklearn.base")
    finally:
        for module in absent:
            module.withdraw()
