"""Times of day that are written as strings."""

import re
from typing import Any

import numpy as np

from plainfit._data.labels import factorize
from plainfit._runtime.arrays import Floats

_CLOCK = re.compile(r"([01]?\d|2[0-4]):([0-5]\d)(?::([0-5]\d))?\s*(?:([ap])\.?m\.?)?", re.I)
_MOST_TIMES_AS_CATEGORIES = 48  # Every half hour.


def are_times(values: Any) -> bool:
    """Whether all cells are times of day, and too many different ones to serve as categories."""
    labels = factorize(values)[0]
    is_many = len(labels) > _MOST_TIMES_AS_CATEGORIES
    return is_many and all(_CLOCK.fullmatch(str(label)) for label in labels)


def as_minutes(values: Any) -> Floats:
    """The minutes since midnight; NaN for a cell that is missing, or is no time.

    >>> as_minutes(np.array(["14:35", "2:35:30 PM", "12:05 am", "noon"])).tolist()
    [875.0, 875.5, 5.0, nan]
    """
    labels, codes = factorize(values)
    return np.asarray(np.array([*(_minutes(str(label)) for label in labels), np.nan])[codes])


def _minutes(text: str) -> float:
    if not (found := _CLOCK.fullmatch(text)):
        return np.nan
    hours, minutes, seconds = (int(part or 0) for part in found.groups()[:3])
    if half := found[4]:
        hours = hours % 12 + 12 * (half.lower() == "p")
    return 60 * hours + minutes + seconds / 60
