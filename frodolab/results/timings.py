"""This module holds one candidate's samples in one cell, and separates them by SMT contention.

While another hardware thread is busy on the same core, different strategies win. So each sample is marked "alone" or
"shared", which is the state of the core, and a result uses the samples of one state only.
"""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from frodolab.results.statistics import Estimate, Floats, estimate_over
from frodolab.terms import ALONE, SHARED

MIXED, UNKNOWN = "mixed", "unknown"
_LEAST_ALONE = 0.35  # a run reports the state "alone" if at least this share of its samples has it
_LEAST_KEPT = 3  # with fewer samples in the reported state, a result uses all samples and says "mixed"


def described_states(frame: pd.DataFrame) -> dict[str, str]:
    """Return for each instruction set the state of the core that its results report."""
    states = {}
    for isa, cores in frame.groupby("isa")["core"]:
        known = cores[cores != UNKNOWN]
        states[str(isa)] = UNKNOWN if known.empty else ALONE if (known == ALONE).mean() >= _LEAST_ALONE else SHARED
    return states


class Timings(NamedTuple):
    """A Timings holds seconds, cycles or ratios, with the round, the process and the state of the core for each."""

    values: Floats
    rounds: NDArray[np.int64]
    processes: NDArray[np.int64]
    cores: NDArray[Any]
    wanted: str  # the state of the core that results should report

    def over(self, other: "Timings") -> "Timings":
        """Return the ratios of these values to those of `other`, paired by the rounds that both have."""
        rounds, mine, theirs = np.intersect1d(self.rounds, other.rounds, assume_unique=True, return_indices=True)
        cores = np.where(self.cores[mine] == other.cores[theirs], self.cores[mine], MIXED)
        return Timings(self.values[mine] / other.values[theirs], rounds, self.processes[mine], cores, self.wanted)

    def described(self) -> "Timings":
        """Return the samples in the wanted state, or all samples if those are too few or come from one process."""
        kept = self.cores == self.wanted
        if kept.sum() < _LEAST_KEPT or len(set(self.processes[kept])) < 2:
            return self
        return Timings(self.values[kept], self.rounds[kept], self.processes[kept], self.cores[kept], self.wanted)

    @property
    def core(self) -> str:
        """Return the state of the core in the samples that `estimate` uses, or "mixed" if they differ."""
        states = set(self.described().cores)
        return str(states.pop()) if len(states) == 1 else MIXED

    def estimate(self) -> Estimate:
        """Return the median and the confidence interval of the `described` samples, or NaNs if there are none."""
        if not len(self.values):
            return Estimate(np.nan, np.nan, np.nan)
        kept = self.described()
        return estimate_over(kept.values, kept.processes)

    def beside(self, baseline: "Timings | None") -> Estimate:
        """Estimate this time as the baseline's median multiplied by the median ratio to the baseline.

        The machine's speed drifts, and two plain medians can come from different rounds. Their quotient is then not the
        ratio within rounds, and may even lie on the other side of 1. The plain median is returned only if there is no
        round in common with a baseline.
        """
        if baseline is None or not len((ratios := self.over(baseline)).values):
            return self.estimate()
        return self.estimate().moved_to(baseline.estimate().value * ratios.estimate().value)


def timings_by(samples: pd.DataFrame, keys: list[str], column: str = "seconds") -> dict[Any, Timings]:
    """Return the Timings of `column` for each group of samples that agree in `keys`.

    There must be at least two keys, and the samples must come from `Results._samples`.
    """
    values, rounds, cores, wanted = (samples[name].to_numpy() for name in (column, "round", "core", "described"))
    # Where the process was not recorded, each round counts as a process of its own.
    processes = np.where(samples["process"] > 0, samples["process"], -1 - rounds)
    return {
        key: Timings(values[rows], rounds[rows], processes[rows], cores[rows], wanted[rows[0]])
        for key, rows in samples.groupby(keys).indices.items()
    }
