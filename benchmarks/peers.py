"""Peers that not every machine can install."""

import importlib
from typing import Any


def optional(module: str, name: str) -> Any:
    """`module.name`, or None where the peer is not installed or has no such name."""
    try:
        return getattr(importlib.import_module(module), name, None)
    except ImportError:
        return None
