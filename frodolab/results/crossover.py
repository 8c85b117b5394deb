"""The batch size from which one strategy is faster than another, from a fit to all the batches.

Each takes a fixed time and a time for each operation, so their difference is a line in the batch size. The crossover is
where that line passes zero.
"""

import math
import warnings
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from frodolab.results.statistics import TIE, Floats, estimate_over, medians_by, resampling_tail
from frodolab.results.timings import Timings

_RESAMPLES = 1000
_DRIFT = TIE / 2  # by which a whole curve moves between runs, which no resampling within one run can see
_MOST_GROUPS = 32  # more processes are pooled, which bounds the time


class Crossover(NamedTuple):
    """The first batch size at which a strategy is faster lies in [low, high]."""

    low: int
    high: int


def crossover(batches: Sequence[int], ratios: Sequence[Timings], baseline_seconds: Sequence[float]) -> Crossover | None:
    """For each ascending batch size: the strategy's ratios to the baseline, and the baseline's time."""
    if not _ends_ahead(ratios):
        return None
    if len(batches) == 1:
        return Crossover(batches[0], batches[0])
    table = _by_group(ratios)
    picks = np.random.default_rng(0).integers(len(table), size=(_RESAMPLES, len(table)))
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # a resampling may lack a batch
        resampled = np.nanmedian(table[picks], axis=1)
    earliest, latest = (
        _roots(np.array(batches, float), resampled - 1 + drift, np.array(baseline_seconds))
        for drift in (-_DRIFT, _DRIFT)
    )
    tail = resampling_tail(len(table))
    return Crossover(math.ceil(np.quantile(earliest, tail)), math.ceil(np.quantile(latest, 1 - tail)))


def _ends_ahead(ratios: Sequence[Timings]) -> bool:
    """Significantly, at the largest size or, if that is a tie, over the largest quarter of them."""
    quarter = ratios[-math.ceil(len(ratios) / 4) :]
    pooled = estimate_over(np.concatenate([r.values for r in quarter]), np.concatenate([r.processes for r in quarter]))
    last = ratios[-1].estimate()
    return last.low <= 1 and min(last.high, pooled.high) < 1


def _by_group(ratios: Sequence[Timings]) -> Floats:
    """A row for each process and a column for each batch; NaN where it has no sample."""
    processes = np.unique(np.concatenate([each.processes for each in ratios]))
    count = min(len(processes), _MOST_GROUPS)
    table = np.full((count, len(ratios)), np.nan)
    for column, each in enumerate(ratios):
        rows, medians = medians_by(each.values, np.searchsorted(processes, each.processes) * count // len(processes))
        table[rows, column] = medians
    return table


def _roots(batches: Floats, excess: Floats, baseline_seconds: Floats) -> Floats:
    """For each row of `excess`, which has the ratios less 1, where its line passes zero; within the range of batches.

    Errors are in proportion to the time. Caches bend the line over a wide range, so after a first fit each batch counts
    the less, the more octaves it lies from the root.
    """
    known = ~np.isnan(excess)
    excess, nearness = np.where(known, excess, 0), np.ones_like(excess)
    fixed = baseline_seconds[0] / baseline_seconds  # the two terms of the line, as shares of the baseline's time
    growing = batches * fixed
    for _ in range(4):
        weights = known * nearness
        ff, fg, gg = (weights @ terms for terms in (fixed * fixed, fixed * growing, growing * growing))
        fe, ge = (weights * excess) @ fixed, (weights * excess) @ growing
        intercept, slope = gg * fe - fg * ge, ff * ge - fg * fe  # both times the same positive number
        ahead_at_first = intercept + slope * batches[0] < 0
        with np.errstate(divide="ignore", invalid="ignore"):
            roots = np.where(ahead_at_first, batches[0], np.where(slope < 0, -intercept / slope, batches[-1]))
        roots = np.clip(roots, batches[0], batches[-1])
        nearness = 1 / (1 + np.log2(batches / roots[:, None]) ** 2)
    return np.asarray(roots, np.float64)
