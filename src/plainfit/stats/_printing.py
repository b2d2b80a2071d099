"""Results as a reader wants them printed."""

from typing import Any


def brief_repr(result: Any, *, without: str = "") -> str:
    """A named tuple's repr, with its floats to six digits and one field perhaps left out."""
    fields = (f"{k}={_brief(v)}" for k, v in result._asdict().items() if k != without)
    return f"{type(result).__name__}({', '.join(fields)})"


def _brief(value: Any) -> str:
    if isinstance(value, tuple):
        return f"({', '.join(map(_brief, value))})"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key!r}: {_brief(each)}" for key, each in value.items()) + "}"
    return repr(float(f"{value:.6g}") if isinstance(value, float) else value)
