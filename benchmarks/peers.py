"""Peers that not every machine can install."""

import importlib
from typing import Any


def optional(module: str, name: str) -> Any:
    """`module.name`, or None where it is not installed."""
    try:
        return getattr(importlib.import_module(module), name)
    except ImportError:
        return None
