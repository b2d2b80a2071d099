"""Peers that not every machine can install."""

import importlib
import sys
from functools import cache
from typing import Any

# These of intelex 2026.2 use names that scikit-learn 1.10 has removed.
_BROKEN = {"sklearnex.decomposition.PCA", "sklearnex.linear_model.LogisticRegression"}


@cache
def optional(module: str, name: str) -> Any:
    """`module.name`, or None where the peer is not installed, is broken or has no such name."""
    if (path := f"{module}.{name}") in _BROKEN:
        print(f"Left out {path}, which does not run with this scikit-learn.", file=sys.stderr)
        return None
    try:
        return getattr(importlib.import_module(module), name, None)
    except ImportError:
        return None
