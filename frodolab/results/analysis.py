"""From samples to tables: times, ratios to a baseline, and crossovers."""

import math
from collections.abc import Iterator
from typing import Any, cast

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from frodolab.errors import unknown
from frodolab.params import NBAR
from frodolab.results.statistics import Crossover, crossover, estimate

VIEW = ["experiment", "operation", "source", "isa"]  # what one row of plots has in common


def groups(frame: pd.DataFrame, keys: list[str]) -> Iterator[tuple[dict[str, Any], pd.DataFrame]]:
    """The parts of a frame that agree in `keys`, in the order of their first appearance."""
    for values, part in frame.groupby(keys, sort=False):
        yield dict(zip(keys, values, strict=True)), part


def strategies_of(frame: pd.DataFrame) -> list[str]:
    """In a fixed order, since that of the samples is shuffled."""
    return sorted(frame["strategy"].unique(), key=lambda name: (name.split("(")[0], len(name), name))


def baseline_of(frame: pd.DataFrame, wanted: str | None) -> str:
    """`wanted`, else RWCF, else the simplest of the strategies."""
    names = strategies_of(frame)
    if wanted is not None and wanted not in names:
        raise unknown("baseline", wanted, names)
    return wanted or ("rwcf" if "rwcf" in names else min(names, key=len))


def _curves(frame: pd.DataFrame, baseline: str | None) -> Iterator[tuple[dict[str, Any], dict[int, tuple[Any, Any]]]]:
    """For each strategy and n: by ascending batch, its seconds and its ratios to the baseline in the same rounds."""
    for view, samples in groups(frame, VIEW):
        base = baseline_of(samples, baseline)
        for n, part in samples.groupby("n"):
            table = part.pivot(index=["batch", "round"], columns="strategy", values="seconds")
            for strategy in strategies_of(part):
                ratios = table[strategy] / table.get(base, math.nan)
                points = {
                    cast(int, batch): (times.to_numpy(), ratios[batch].dropna().to_numpy())
                    for batch, times in table[strategy].dropna().groupby("batch")
                }
                yield {**view, "n": n, "strategy": strategy, "baseline": base}, points


def _columns(name: str, samples: NDArray[np.float64]) -> dict[str, float]:
    values = estimate(samples) if len(samples) else (math.nan,) * 3
    return dict(zip((name, f"{name}_low", f"{name}_high"), values, strict=True))


def summary(frame: pd.DataFrame, baseline: str | None) -> pd.DataFrame:
    return pd.DataFrame(
        {**curve, "batch": batch, "rows": NBAR * batch, **_columns("seconds", times), **_columns("ratio", ratios)}
        for curve, points in _curves(frame, baseline)
        for batch, (times, ratios) in points.items()
    )


def describe(found: Crossover | None, first_batch: int) -> str:
    if found is None:
        return "none in range"
    if found.high == first_batch:
        return f"faster throughout, from batch {first_batch}"
    if found.low == found.high:
        return f"batch {found.low} ({NBAR * found.low} rows)"
    return f"batch {found.low} to {found.high} ({NBAR * found.low} to {NBAR * found.high} rows)"


def crossovers(frame: pd.DataFrame, baseline: str | None) -> pd.DataFrame:
    rows = []
    for curve, points in _curves(frame, baseline):
        paired = {batch: ratios for batch, (_, ratios) in points.items() if len(ratios)}
        if paired and curve["strategy"] != curve["baseline"]:
            found = crossover(list(paired), list(paired.values()))
            low, high = found or (None, None)
            rows.append({**curve, "batch_low": low, "batch_high": high, "crossover": describe(found, min(paired))})
    columns = [*VIEW, "n", "strategy", "baseline", "batch_low", "batch_high", "crossover"]
    return pd.DataFrame(rows, columns=columns).astype({"batch_low": "Int64", "batch_high": "Int64"})
