"""Timing contenders side by side. Absolute times drift, so all are timed in every round, in a shuffled order."""

import gc
import random
import time
from collections.abc import Callable, Hashable, Mapping
from typing import Generic, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

Name = TypeVar("Name", bound=Hashable)

SAMPLE_NS = 500_000  # a sample repeats its call until it lasts about this long
_WARM_BELOW_NS = 2_000_000  # a shorter call is run once untimed, so that it does not pay for its predecessor's caches


class Sample(NamedTuple, Generic[Name]):
    name: Name
    round: int
    calls: int
    nanoseconds: int  # for all the calls


def _time(call: Callable[[], object], calls: int) -> int:
    start = time.perf_counter_ns()
    for _ in range(calls):
        call()
    return max(time.perf_counter_ns() - start, 1)


def race(
    contenders: Mapping[Name, Callable[[], object]], rounds: int, sample_ns: int = SAMPLE_NS
) -> list[Sample[Name]]:
    """Time calls that have run before, so that nothing is left to compile."""
    once = {name: _time(call, 1) for name, call in contenders.items()}
    samples = []
    collecting = gc.isenabled()
    gc.disable()
    try:
        for index in range(rounds):
            for name in random.sample(list(contenders), len(contenders)):
                if once[name] < _WARM_BELOW_NS:
                    once[name] = min(once[name], _time(contenders[name], 1))
                calls = max(1, sample_ns // once[name])
                samples.append(Sample(name, index, calls, _time(contenders[name], calls)))
    finally:
        if collecting:
            gc.enable()
    return samples


def seconds(samples: list[Sample[Name]]) -> dict[Name, NDArray[np.float64]]:
    """Each contender's seconds for one call, round by round."""
    names = dict.fromkeys(sample.name for sample in samples)
    return {name: np.array([s.nanoseconds / s.calls / 1e9 for s in samples if s.name == name]) for name in names}
