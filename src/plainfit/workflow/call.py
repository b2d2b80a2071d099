"""The call that gave a result, so that a report can say how to repeat it."""

import inspect
import os
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Real
from typing import Any, Self

import numpy as np


class Variable(str):
    """An argument that cannot be written out, such as a data frame: the reader supplies it."""

    def __repr__(self) -> str:
        return str(self)


@dataclass(frozen=True)
class Call:
    """A function of `plainfit`, and those of its arguments that are not at their defaults."""

    function: str
    arguments: dict[str, Any]

    @classmethod
    def of(cls, function: Callable[..., Any], **arguments: Any) -> Self:
        parameters = inspect.signature(function).parameters
        written = {name: _written(name, value) for name, value in arguments.items()}
        optional = (each for each in parameters.values() if each.default is not each.empty)
        defaults = {each.name: _written(each.name, each.default) for each in optional}
        kept = {
            name: value for name, value in written.items() if _differ(value, defaults.get(name))
        }
        return cls(function.__name__, kept)

    def __str__(self) -> str:
        """Python source. `repr` spells out whatever could end a string or hide text."""
        arguments = [f"{name}={value!r}" for name, value in self.arguments.items()]
        if len(line := f"plainfit.{self.function}({', '.join(arguments)})") <= 60:
            return line
        return "\n    ".join([f"plainfit.{self.function}(", *(f"{a}," for a in arguments)]) + "\n)"


def _differ(value: Any, default: Any) -> bool:
    return isinstance(value, Variable) or (value not in (None, []) and value != default)


def _written(name: str, value: Any) -> Any:
    """The value in Python's own types, whose `repr` is source."""
    if isinstance(value, Variable):
        return value
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, str | os.PathLike):
        return str(os.fspath(value))
    if isinstance(value, list | tuple | set | frozenset | range):
        items = [_written(name, item) for item in value]
        return sorted(items, key=str) if isinstance(value, set | frozenset) else items
    if isinstance(value, dict) and all(isinstance(v, Real) for v in value.values()):
        return {_written(name, key): _written(name, item) for key, item in value.items()}
    return value if value is None or isinstance(value, int | float) else Variable(name)
