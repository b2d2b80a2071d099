"""Random numbers for kernels, from a state that the caller owns: SplitMix64.

Steele, Lea and Flood, "Fast splittable pseudorandom number generators", 2014.
"""

import numpy as np
from numpy.typing import NDArray

from plainfit._runtime.kernels import inline

type RandomStream = NDArray[np.uint64]

_GOLDEN_STEP = np.uint64(0x9E3779B97F4A7C15)
_MIXERS = np.uint64(0xBF58476D1CE4E5B9), np.uint64(0x94D049BB133111EB)


def random_stream(seed: int) -> RandomStream:
    """A new state. It gives the same numbers on any thread, machine and NumPy version."""
    return np.array([seed], np.uint64)


@inline
def random_bits(stream: RandomStream) -> np.uint64:
    """64 random bits."""
    stream[0] += _GOLDEN_STEP
    return _mixed(stream[0])


@inline
def random_bits_at(seed: int, place: int) -> np.uint64:
    """What the stream of this seed gives after `place` draws, with no state to keep."""
    return _mixed(np.uint64(seed) + np.uint64(place + 1) * _GOLDEN_STEP)


@inline
def _mixed(bits: np.uint64) -> np.uint64:
    bits = (bits ^ (bits >> np.uint64(30))) * _MIXERS[0]
    bits = (bits ^ (bits >> np.uint64(27))) * _MIXERS[1]
    return np.uint64(bits ^ (bits >> np.uint64(31)))


@inline
def random_fraction(stream: RandomStream) -> float:
    """A number drawn evenly from [0, 1)."""
    return float(np.int64(random_bits(stream) >> np.uint64(11)) * 2.0**-53)


@inline
def random_below(stream: RandomStream, limit: int) -> int:
    """An integer drawn evenly from 0 to `limit` - 1."""
    return int(random_fraction(stream) * limit)
