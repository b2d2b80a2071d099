"""What this machine can do at best: its matrix-multiply rate and its memory bandwidth."""

import timeit
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import joblib
import numpy as np

from benchmarks.trial import Trial


@dataclass
class Machine:
    cores: int
    flops_per_second: dict[str, float]
    bytes_per_second: float

    def least_seconds(self, trial: Trial) -> float:
        """The time that the trial's arithmetic or its reading needs, whichever is longer."""
        computing = trial.flops / self.flops_per_second[trial.precision]
        return max(computing, trial.bytes_read / self.bytes_per_second)


def measure_machine() -> Machine:
    cores = joblib.cpu_count()
    bandwidth = _bandwidth(cores)
    return Machine(
        cores, {dtype: _multiply_rate(dtype) for dtype in ("float32", "float64")}, bandwidth
    )


def _multiply_rate(dtype: str, size: int = 1500) -> float:
    a, b = np.ones((2, size, size), dtype)
    return 2 * size**3 / min(timeit.repeat(lambda: a @ b, number=1, repeat=3))


def _bandwidth(cores: int, total_bytes: int = 1 << 29) -> float:
    parts = np.array_split(np.ones(total_bytes // 8), cores)
    with ThreadPoolExecutor(cores) as pool:
        seconds = timeit.repeat(lambda: list(pool.map(np.max, parts)), number=1, repeat=3)
    return total_bytes / min(seconds)
