"""Learning rates. One formula gives every schedule."""

from typing import Any, NamedTuple

import numpy as np

from plainfit._data.parameters import check_choice, check_number
from plainfit._runtime.kernels import compiled_methods

SCHEDULES = ("constant", "inverse_time", "invscaling", "adaptive")


@compiled_methods
class Schedule(NamedTuple):
    """initial / (1 + decay·t) ** power, after t updates."""

    initial: float
    decay: float = 0.0
    power: float = 1.0

    def rate_after(self, t: float) -> float:
        base = 1 + self.decay * t
        if self.power == 0.25:  # The usual powers, which take a fraction of the general one's time.
            return float(self.initial / np.sqrt(np.sqrt(base)))
        return self.initial / (base if self.power == 1 else base**self.power)


def named_schedule(name: Any, eta0: Any, decay: Any, power_t: Any) -> Schedule:
    """ "adaptive" is constant; the stopping rule lowers it."""
    check_choice("learning_rate", name, SCHEDULES)
    initial = check_number("eta0", eta0, above=0)
    if name == "inverse_time":
        return Schedule(initial, check_number("decay", decay, at_least=0))
    if name == "invscaling":
        return Schedule(initial, 1.0, check_number("power_t", power_t, at_least=0))
    return Schedule(initial)
