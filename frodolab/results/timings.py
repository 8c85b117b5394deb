"""One contender's samples in one cell, and the state of the core that a result describes.

While another hardware thread is busy on the same core, other strategies win. So each sample is marked "alone" or
"shared", and a result takes the samples of one state only.
"""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from frodolab.results.statistics import Estimate, Floats, estimate_over
from frodolab.terms import ALONE, SHARED

MIXED, UNKNOWN = "mixed", "unknown"
_LEAST_ALONE = 0.35  # of a run's samples, for it to describe a core of its own
_LEAST_KEPT = 3  # samples in the described state; with fewer, a result takes all and says "mixed"


def described_states(frame: pd.DataFrame) -> dict[str, str]:
    """For each instruction set, the state that results describe."""
    states = {}
    for isa, cores in frame.groupby("isa")["core"]:
        known = cores[cores != UNKNOWN]
        states[str(isa)] = UNKNOWN if known.empty else ALONE if (known == ALONE).mean() >= _LEAST_ALONE else SHARED
    return states


class Timings(NamedTuple):
    """Seconds, cycles or ratios, with the round and the process of each."""

    values: Floats
    rounds: NDArray[np.int64]
    processes: NDArray[np.int64]
    cores: NDArray[Any]
    wanted: str  # the state to describe

    def over(self, other: "Timings") -> "Timings":
        """The ratios within the rounds that both have."""
        rounds, mine, theirs = np.intersect1d(self.rounds, other.rounds, assume_unique=True, return_indices=True)
        cores = np.where(self.cores[mine] == other.cores[theirs], self.cores[mine], MIXED)
        return Timings(self.values[mine] / other.values[theirs], rounds, self.processes[mine], cores, self.wanted)

    def described(self) -> "Timings":
        """Those in the wanted state, if they are enough."""
        kept = self.cores == self.wanted
        if kept.sum() < _LEAST_KEPT or len(set(self.processes[kept])) < 2:
            return self
        return Timings(self.values[kept], self.rounds[kept], self.processes[kept], self.cores[kept], self.wanted)

    @property
    def core(self) -> str:
        states = set(self.described().cores)
        return str(states.pop()) if len(states) == 1 else MIXED

    def estimate(self) -> Estimate:
        if not len(self.values):
            return Estimate(np.nan, np.nan, np.nan)
        kept = self.described()
        return estimate_over(kept.values, kept.processes)

    def beside(self, baseline: "Timings | None") -> Estimate:
        """Return the baseline's median times the median ratio to it, or the plain median if they share no round.

        The machine's speed drifts, so two plain medians can come from different rounds. Their quotient is then not the
        ratio within rounds, and may even lie on the other side of 1.
        """
        if baseline is None or not len((ratios := self.over(baseline)).values):
            return self.estimate()
        return self.estimate().moved_to(baseline.estimate().value * ratios.estimate().value)


def timings_by(samples: pd.DataFrame, keys: list[str], column: str = "seconds") -> dict[Any, Timings]:
    """For each group of samples that agree in `keys`, of which there are at least two. See `Results._samples`."""
    values, rounds, cores, wanted = (samples[name].to_numpy() for name in (column, "round", "core", "described"))
    # Where the process is not on record, each round stands for one.
    processes = np.where(samples["process"] > 0, samples["process"], -1 - rounds)
    return {
        key: Timings(values[rows], rounds[rows], processes[rows], cores[rows], wanted[rows[0]])
        for key, rows in samples.groupby(keys).indices.items()
    }
