"""One workload at one size: who runs, how they are timed, and how their results are judged."""

import ctypes
import gc
import re
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

OURS = "plainfit"
# A peer this slow, and this far behind the fastest peer, cannot become the fastest by repeating.
HOPELESS_SECONDS, HOPELESS_FACTOR = 1.0, 2.0


class Pace(NamedTuple):
    rounds: int
    # Peers' thread pools spin for a while after a call, which would slow whoever comes next.
    settle_seconds: float
    min_timed_seconds: float


CAREFUL, QUICK = Pace(3, 0.1, 0.02), Pace(2, 0.01, 0.005)


@dataclass
class Trial:
    """Contenders that do the same work.

    runs : each contender's name, OURS among them, and the call to time.
    quality : scores what a run returned; higher is better.
    tolerance : the difference in quality that counts as noise.
    flops, bytes_read : the least work that the job needs, where that is known.
    judge : the peer whose quality we must reach; by default, the best.
    """

    runs: dict[str, Callable[[], Any]]
    quality: Callable[[Any], float]
    quality_name: str
    tolerance: float
    flops: float = 0.0
    precision: str = "float64"
    bytes_read: float = 0.0
    judge: str | None = None


@dataclass
class Measurement:
    quality: float
    times: list[float] = field(default_factory=list)
    peak_megabytes: float | None = None

    @property
    def seconds(self) -> float:
        return min(self.times)


def measure(trial: Trial, pace: Pace) -> dict[str, Measurement]:
    """Run the contenders in turn, once a round."""
    results: dict[str, Measurement] = {}
    for _ in range(pace.rounds):
        for name, run in trial.runs.items():
            if name != OURS and _is_hopeless(name, results):
                continue
            outcome, seconds, megabytes = _time(run, pace)
            if name not in results:
                results[name] = Measurement(float(trial.quality(outcome)))
            results[name].times.append(seconds)
            if megabytes is not None:  # Later rounds may reuse memory that the allocator kept.
                results[name].peak_megabytes = max(megabytes, results[name].peak_megabytes or 0)
            del outcome
    return results


def _is_hopeless(name: str, results: dict[str, Measurement]) -> bool:
    if name not in results:
        return False
    fastest = min(result.seconds for peer, result in results.items() if peer != OURS)
    return results[name].seconds > max(HOPELESS_SECONDS, HOPELESS_FACTOR * fastest)


def _time(run: Callable[[], Any], pace: Pace) -> tuple[Any, float, float | None]:
    time.sleep(pace.settle_seconds)
    before = _reset_peak_megabytes()
    calls, began = 0, time.perf_counter()
    while True:
        outcome = run()
        calls += 1
        if (elapsed := time.perf_counter() - began) >= pace.min_timed_seconds:
            return outcome, elapsed / calls, None if before is None else _peak_megabytes() - before


def _reset_peak_megabytes() -> float | None:
    """Return the memory in use, and make it the peak. Only Linux can."""
    gc.collect()
    if sys.platform != "linux":
        return None
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)  # Or a run would reuse, unseen, what the last one freed.
    Path("/proc/self/clear_refs").write_text("5")
    return _peak_megabytes()


def _peak_megabytes() -> float:
    return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1024
