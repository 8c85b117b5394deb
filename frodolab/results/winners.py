"""This module finds the fastest strategy in each range of batch sizes."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from frodolab.results import analysis
from frodolab.results.statistics import TIE, estimate_over
from frodolab.results.timings import Timings, timings_by
from frodolab.terms import SOURCES

COLUMNS = ["isa", "source", "n", "batch_from", "batch_to", "strategy", "speedup", "speedup_low", "speedup_high"]
_MOST_BEHIND = 0.03  # a strategy that is further behind does not tie, however wide its interval

Times = Mapping[int, Mapping[str, Timings]]  # by batch, and then by strategy


def winners(frame: pd.DataFrame, baseline: str | None) -> pd.DataFrame:
    """Return a row with the fastest strategy for each instruction set, source of A, n and range of batch sizes."""
    rows = []
    for place, samples in analysis.groups(frame, ["isa", "source"]):
        widest = _widest_comparison(samples)
        for size, part in analysis.groups(widest, ["n"]):
            rows += [{**place, **size, **found} for found in _ranges(part, analysis.baseline_of(widest, baseline))]
    return pd.DataFrame(rows, columns=COLUMNS)


def _widest_comparison(samples: pd.DataFrame) -> pd.DataFrame:
    """Return the samples for Figure 2 of Bos et al. (2021), or else those of the experiment with the most points."""
    parts = [part for _, part in analysis.groups(samples, ["experiment", "operation"])]
    return max(parts, key=lambda p: (p["experiment"].iloc[0] == "figure2", p.groupby(["batch", "strategy"]).ngroups))


def _ranges(samples: pd.DataFrame, baseline: str) -> Iterator[dict[str, Any]]:
    """Yield the winner of each range of batch sizes.

    A range continues while one strategy keeps tying with the fastest, so that noise does not cut it into pieces.
    """
    times: dict[int, dict[str, Timings]] = {}
    for (batch, strategy), timings in sorted(timings_by(samples, ["batch", "strategy"]).items()):
        times.setdefault(int(batch), {})[strategy] = timings
    for (batch, strategy), chosen in analysis.choices(samples, ["batch", "strategy"]).items():
        if chosen in times[batch] and strategy != baseline:  # it ran the same code, so any lead is noise
            del times[batch][strategy]
    batches: list[int] = []
    leaders: set[str] = set()
    for batch in (batch for batch in times if baseline in times[batch]):
        level = _level_with_the_fastest(times[batch], baseline)
        if batches and not leaders & level:
            yield _winner(times, batches, leaders, baseline)
            batches = []
        leaders = leaders & level if batches else level
        batches.append(batch)
    if batches:
        yield _winner(times, batches, leaders, baseline)


def _level_with_the_fastest(times: Mapping[str, Timings], baseline: str) -> set[str]:
    """Return the strategies that tie with the fastest. `auto` runs another one, so it counts only if no other ties."""
    ratios = {name: timings.over(times[baseline]).estimate().value for name, timings in times.items()}
    paired = [name for name in times if ratios[name] > 0]
    fastest = times[min(paired, key=ratios.__getitem__)]
    behind = {name: times[name].over(fastest).estimate() for name in paired}
    level = {name for name, ratio in behind.items() if ratio.low <= 1 + TIE and ratio.value <= 1 + _MOST_BEHIND}
    return level - {"auto"} or level


def _winner(times: Times, batches: list[int], leaders: set[str], baseline: str) -> dict[str, Any]:
    """Return the row for one range: the leader with the best geometric mean of speed-ups, and its pooled speed-up."""

    def speedups(name: str) -> list[Timings]:
        return [times[batch][baseline].over(times[batch][name]).described() for batch in batches]

    best = max(sorted(leaders), key=lambda name: np.prod([each.estimate().value for each in speedups(name)]))
    pooled = (np.concatenate([getattr(each, field) for each in speedups(best)]) for field in ("values", "processes"))
    return dict(zip(COLUMNS[3:], (batches[0], batches[-1], best, *estimate_over(*pooled)), strict=True))


def by_size(found: pd.DataFrame) -> pd.DataFrame:
    """Lay out the winners of one instruction set for reading: a row for each n, and a column for each source of A."""

    def line(row: Mapping[Any, Any]) -> str:
        speedup = "" if row["speedup"] == 1 else f", {row['speedup']:.2f}×"  # the baseline has none
        return f"{span(row['batch_from'], row['batch_to'])}: {row['strategy']}{speedup}"

    rows = [
        {"n": size["n"]}
        | {
            SOURCES.get(key["source"], key["source"]): "\n".join(map(line, part.to_dict("records")))
            for key, part in analysis.groups(same_size, ["source"])
        }
        for size, same_size in analysis.groups(found, ["n"])
    ]
    return pd.DataFrame(rows).fillna("")


def span(low: int, high: int) -> str:
    """Return a range of batch sizes as text."""
    return f"{low}" if low == high else f"{low}–{high}"
