"""Packages that import a module only when one of its names is first used."""

import importlib
import sys
from collections.abc import Callable
from typing import Any


def lazy_names(
    package: str, names_in_module: dict[str, list[str]]
) -> tuple[Callable[[str], Any], Callable[[], list[str]], list[str]]:
    """Return a package's `__getattr__`, `__dir__` and `__all__`."""
    home = {name: module for module, names in names_in_module.items() for name in names}
    namespace = vars(sys.modules[package])

    def find(name: str) -> Any:
        if name in home:
            namespace[name] = getattr(importlib.import_module(f"{package}.{home[name]}"), name)
            return namespace[name]
        if name in names_in_module:
            return importlib.import_module(f"{package}.{name}")
        raise AttributeError(f"module {package!r} has no attribute {name!r}")

    return find, lambda: sorted({*namespace, *home}), sorted(home)
