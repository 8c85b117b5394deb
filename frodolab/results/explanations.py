"""Figures that explain a sweep: who wins where, how near the core's limit, and at what cost in memory."""

from collections.abc import Callable, Mapping
from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure

from frodolab.errors import InputError
from frodolab.params import NBAR
from frodolab.report import style
from frodolab.results import analysis, plots
from frodolab.results.statistics import estimate

Looks = Mapping[str, Mapping[str, Any]]


def _winners(panel: SubFigure, samples: pd.DataFrame, looks: Looks) -> set[str]:
    axes, drawn = panel.subplots(), set()
    sizes, batches = sorted(samples["n"].unique()), sorted(samples["batch"].unique())
    for key, cell in analysis.groups(samples, ["n", "batch"]):
        times = cell.pivot(index="round", columns="strategy", values="seconds")
        best, *others = times.div(times.mean(axis=1), axis=0).median().sort_values().index
        lead = estimate((times[others[0]] / times[best]).dropna()) if others else None
        x, y, clear = batches.index(key["batch"]), sizes.index(key["n"]), lead is None or lead.low > 1
        axes.bar(x, 0.96, 0.96, y - 0.48, color=looks[best]["color"], alpha=0.4 if clear else 0.12, linewidth=0)
        axes.plot(x, y + 0.15, **{**looks[best], "markersize": 6 if len(batches) <= 32 else 2})
        if lead and len(batches) <= 20:
            axes.text(x, y - 0.2, f"{lead.value - 1:+.0%}" if clear else "tie", ha="center", va="center", fontsize=8)
        drawn.add(best)
    every = 1 + len(batches) // 24
    axes.set_xticks(range(len(batches))[::every], batches[::every])
    axes.set_yticks(range(len(sizes)), sizes)
    axes.set(xlabel="batch size", ylabel="n", xlim=(-0.5, len(batches) - 0.5), ylim=(-0.5, len(sizes) - 0.5))
    axes.set_title("The fastest strategy and its lead over the next; pale where that is within noise", fontsize=9)
    axes.grid(visible=False)
    return drawn


def _by_size(panel: SubFigure, samples: pd.DataFrame, label: str) -> list[tuple[Axes, pd.DataFrame]]:
    sizes = sorted(samples["n"].unique())
    shown = [sizes[i] for i in sorted({round(x) for x in np.linspace(0, len(sizes) - 1, 4)})]  # at most four
    row = panel.subplots(1, len(shown), sharey=True, squeeze=False)[0]
    row[0].set_ylabel(label)
    for axes, n in zip(row, shown, strict=True):
        axes.set_title(f"n = {n}")
    return [(axes, samples[samples["n"] == n]) for axes, n in zip(row, shown, strict=True)]


def _limit(panel: SubFigure, samples: pd.DataFrame, looks: Looks) -> set[str]:
    rate = NBAR * samples["batch"] * samples["n"] ** 2 / samples["seconds"] / 1e6
    for axes, part in _by_size(
        panel,
        samples.assign(share=100 * rate / samples["limit"]),
        "schoolbook multiply-adds a second,\nas % of the core's limit",
    ):
        for key, curve in analysis.groups(part, ["strategy"]):
            points = curve.groupby("batch")["share"].apply(estimate)
            value, low, high = zip(*points, strict=True)
            axes.plot(points.index, value, **looks[key["strategy"]])
            axes.fill_between(points.index, low, high, color=looks[key["strategy"]]["color"], alpha=0.2, linewidth=0)
        axes.axhline(100, color=style.GREY, linestyle="--", linewidth=0.8)
        plots.batch_axis(axes, part["batch"])
        axes.set_xlabel("batch size\nrows")
    panel.axes[0].set_ylim(bottom=0)
    return set(samples["strategy"])


def _memory(panel: SubFigure, samples: pd.DataFrame, looks: Looks) -> set[str]:
    batch = samples["batch"].max()
    for axes, part in _by_size(panel, samples[samples["batch"] == batch], f"time at batch {batch} (ms)"):
        for key, point in analysis.groups(part, ["strategy"]):
            value, low, high = estimate(point["seconds"] * 1e3)
            look = {**looks[key["strategy"]], "markersize": 7, "clip_on": False}
            axes.errorbar(point["scratch_bytes"].max() / 1024, value, [[value - low], [high - value]], **look)
        axes.set_xscale("symlog", linthresh=1, linscale=0.5)
        axes.set(xlabel="workspace (KiB)", xlim=(-0.3, 3 * max(samples["scratch_bytes"].max() / 1024, 1)), yscale="log")
        axes.xaxis.set_major_formatter(style.PLAIN)
    style.log_axis(panel.axes[0].yaxis)
    return set(samples["strategy"])


KINDS: dict[str, Callable[[SubFigure, pd.DataFrame, Looks], set[str]]] = {
    "winners": _winners,
    "limit": _limit,
    "memory": _memory,
}


def can_draw(kind: str, samples: pd.DataFrame) -> bool:
    """Whole operations have no limit or workspace on record."""
    return kind == "winners" or bool((samples["limit"] > 0).all())


def explanation(kind: str, frame: pd.DataFrame, cpu: str) -> Figure:
    if not can_draw(kind, frame):
        raise InputError(f"The {kind} plot needs samples of the products sa or as, with their limit and scratch_bytes.")
    views, names = list(analysis.groups(frame, analysis.VIEW)), analysis.strategies_of(frame)
    looks = style.looks_for(names, plots.SEATS)
    with mpl.rc_context(style.STYLE):
        height = max(3.8, 1.8 + 0.5 * frame["n"].nunique()) if kind == "winners" else 3.8
        figure = style.new_figure(9.9, min(height, 20), len(views))
        for panel, (view, samples) in zip(figure.subfigures(len(views), squeeze=False).flat, views, strict=True):
            drawn = KINDS[kind](panel, samples, looks)
            plots.caption(panel, view, cpu, plots.keys_for([name for name in names if name in drawn], looks))
    return figure
