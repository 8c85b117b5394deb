"""Intervals from paired samples. Nothing here assumes a distribution: timings have long tails."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

MIN_ROUNDS = 6  # the fewest samples whose extremes enclose their median with 95% confidence
MOST_ROUNDS = 10_000
_TAIL = 0.025
_RESAMPLES = 1000


class Estimate(NamedTuple):
    """A median and its 95% confidence interval."""

    value: float
    low: float
    high: float

    def __format__(self, spec: str) -> str:
        spec = spec or ".2f"
        return f"{self.value:{spec}} [{self.low:{spec}}, {self.high:{spec}}]"


def estimate(samples: ArrayLike) -> Estimate:
    """The interval is that of the sign test. With too few samples it is unbounded."""
    ordered = np.sort(np.asarray(samples, float))
    count, outside, ways = len(ordered), 0, 1
    while ways / 2**count <= _TAIL:  # the chance that at most `outside` samples lie below the true median
        outside += 1
        ways += math.comb(count, outside)
    low, high = (ordered[outside - 1], ordered[-outside]) if outside else (0, math.inf)
    return Estimate(float(np.median(ordered)), float(low), float(high))


class Crossover(NamedTuple):
    """The batch size from which a strategy is faster lies in [low, high]."""

    low: int
    high: int


def crossover(batches: Sequence[int], ratios: Sequence[NDArray[np.float64]]) -> Crossover | None:
    """Where a strategy overtakes its baseline for good, from its time ratio in each round at each ascending batch size.

    It must end ahead: significantly so at the largest size or, if that is a tie, over the largest quarter. The
    crossover is then the size at which switching gains the most, summed over all larger sizes, so that one lucky size
    does not decide it. Resampling the rounds gives the interval, whose lower end also covers the gap in the grid.
    """
    last_size, last_quarter = estimate(ratios[-1]), estimate(np.concatenate(ratios[-math.ceil(len(ratios) / 4) :]))
    if last_size.low > 1 or min(last_size.high, last_quarter.high) >= 1:
        return None
    rng = np.random.default_rng(0)
    gains = np.stack([-np.log(np.median(rng.choice(r, (_RESAMPLES, len(r))), axis=1)) for r in ratios], axis=1)
    switches = np.argmax(np.cumsum(gains[:, ::-1], axis=1)[:, ::-1], axis=1)
    first, last = np.quantile(switches, _TAIL, method="lower"), np.quantile(switches, 1 - _TAIL, method="higher")
    return Crossover(batches[first - 1] + 1 if first else batches[0], batches[last])
