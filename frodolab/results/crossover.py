"""This module finds the crossover, which is the batch size from which one strategy is faster than another.

Each strategy takes a fixed time plus a time for each operation, so the difference between two is linear in the batch
size. That line is fitted to all batch sizes, and the crossover is its zero. A bootstrap over the processes gives the
confidence interval.
"""

import math
import warnings
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from frodolab.results.statistics import TIE, Floats, estimate_over, medians_by, resampling_tail
from frodolab.results.timings import Timings

_RESAMPLES = 1000
_DRIFT = TIE / 2  # how far a whole curve moves between runs, which a bootstrap within one run cannot see
_MOST_GROUPS = 32  # more processes than this are pooled into groups, which bounds the time of the bootstrap


class Crossover(NamedTuple):
    """A Crossover is the interval [low, high] that holds the first batch size at which a strategy is faster."""

    low: int
    high: int


def crossover(batches: Sequence[int], ratios: Sequence[Timings], baseline_seconds: Sequence[float]) -> Crossover | None:
    """Return the crossover of a strategy, or None if it is not significantly faster at the largest batch sizes.

    The batch sizes are in ascending order. For each, `ratios` has the strategy's ratios to the baseline, and
    `baseline_seconds` has the baseline's time.
    """
    if not _ends_ahead(ratios):
        return None
    if len(batches) == 1:
        return Crossover(batches[0], batches[0])
    table = _by_group(ratios)
    picks = np.random.default_rng(0).integers(len(table), size=(_RESAMPLES, len(table)))
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # a resample may lack a batch size
        resampled = np.nanmedian(table[picks], axis=1)
    earliest, latest = (
        _roots(np.array(batches, float), resampled - 1 + drift, np.array(baseline_seconds))
        for drift in (-_DRIFT, _DRIFT)
    )
    tail = resampling_tail(len(table))
    return Crossover(math.ceil(np.quantile(earliest, tail)), math.ceil(np.quantile(latest, 1 - tail)))


def _ends_ahead(ratios: Sequence[Timings]) -> bool:
    """Return whether the strategy is significantly faster at the largest batch size.

    If that size shows a tie, the largest quarter of the batch sizes are pooled and decide.
    """
    quarter = ratios[-math.ceil(len(ratios) / 4) :]
    pooled = estimate_over(np.concatenate([r.values for r in quarter]), np.concatenate([r.processes for r in quarter]))
    last = ratios[-1].estimate()
    return last.low <= 1 and min(last.high, pooled.high) < 1


def _by_group(ratios: Sequence[Timings]) -> Floats:
    """Return the median ratios, with a row for each process or group of processes, and a column for each batch size.

    An entry without samples is NaN.
    """
    processes = np.unique(np.concatenate([each.processes for each in ratios]))
    count = min(len(processes), _MOST_GROUPS)
    table = np.full((count, len(ratios)), np.nan)
    for column, each in enumerate(ratios):
        rows, medians = medians_by(each.values, np.searchsorted(processes, each.processes) * count // len(processes))
        table[rows, column] = medians
    return table


def _roots(batches: Floats, excess: Floats, baseline_seconds: Floats) -> Floats:
    """Fit a line to each row of `excess`, and return its zero, clipped to the range of the batch sizes.

    `excess` holds the ratios minus 1. The fit is by weighted least squares, with errors in proportion to the time.
    Caches bend the line over a wide range, so after a first fit, a batch size gets less weight the more octaves it lies
    from the zero.
    """
    known = ~np.isnan(excess)
    excess, nearness = np.where(known, excess, 0), np.ones_like(excess)
    fixed = baseline_seconds[0] / baseline_seconds  # the two terms of the line, as shares of the baseline's time
    growing = batches * fixed
    for _ in range(4):
        weights = known * nearness
        ff, fg, gg = (weights @ terms for terms in (fixed * fixed, fixed * growing, growing * growing))
        fe, ge = (weights * excess) @ fixed, (weights * excess) @ growing
        intercept, slope = gg * fe - fg * ge, ff * ge - fg * fe  # both are scaled by the same positive factor
        ahead_at_first = intercept + slope * batches[0] < 0
        with np.errstate(divide="ignore", invalid="ignore"):
            roots = np.where(ahead_at_first, batches[0], np.where(slope < 0, -intercept / slope, batches[-1]))
        roots = np.clip(roots, batches[0], batches[-1])
        nearness = 1 / (1 + np.log2(batches / roots[:, None]) ** 2)
    return np.asarray(roots, np.float64)
