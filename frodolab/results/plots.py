"""Time and ratio against the batch size."""

from collections.abc import Iterable, Mapping
from typing import Any

import matplotlib as mpl
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import NullLocator

from frodolab.params import NBAR
from frodolab.report.style import GREY, STYLE, log_axis, looks_for, new_figure
from frodolab.results.analysis import VIEW, groups, strategies_of
from frodolab.terms import OPERATIONS, PRODUCTS, SOURCES

SEATS = {"rwcf": 0, "transpose": 1, "strassen": 2, "tiled": 3, "auto": 4}  # the same look in every figure


def batch_axis(axes: Axes, batches: "pd.Series[int]") -> None:
    axes.set_xscale("log", base=2)
    ticks = [2**i for i in range(int(batches.max()).bit_length()) if 2**i >= batches.min()]
    ticks = sorted(batches.unique()) if batches.nunique() <= 4 or len(ticks) < 2 else ticks[:: 1 + len(ticks) // 10]
    axes.set_xticks(ticks, [f"{batch}\n{NBAR * batch}" for batch in ticks])
    axes.xaxis.set_minor_locator(NullLocator())


def keys_for(names: Iterable[str], looks: Mapping[str, Any]) -> dict[str, Any]:
    return {name: Line2D([], [], **looks[name]) for name in names}


def caption(panel: SubFigure, view: Mapping[str, Any], cpu: str, keys: Mapping[str, Any]) -> None:
    """Say above the panel what was measured where, and put the legend below it."""
    operation = (PRODUCTS | OPERATIONS).get(view["operation"], view["operation"])
    source = SOURCES.get(view["source"], view["source"])
    panel.suptitle(f"{operation}, {source}, {view['isa']}: measured on {cpu}", fontsize=9.5)
    width = panel.bbox.width / panel.dpi
    columns = min(len(keys), max(1, int(width * 14) // (8 + max(map(len, keys)))))
    panel.legend(keys.values(), [f" {name}" for name in keys], loc="outside lower center", ncols=columns)


def _draw_size(
    time: Axes, ratio: Axes, points: pd.DataFrame, crossings: pd.DataFrame, looks: Mapping[str, Any]
) -> None:
    for key, curve in groups(points, ["strategy"]):
        look = looks[key["strategy"]]
        whole = curve["operation"].iloc[0] in OPERATIONS
        time.plot(curve["batch"], curve["batch"] / curve["seconds"] if whole else curve["seconds"] * 1e3, **look)
        ratio.plot(curve["batch"], curve["ratio"], **look)
        band = curve["batch"], curve["ratio_low"], curve["ratio_high"]
        if len(curve) > 1:
            ratio.fill_between(*band, color=look["color"], alpha=0.2, linewidth=0)
        else:
            ratio.vlines(*band, color=look["color"], alpha=0.3, linewidth=6)
    inside = crossings[crossings["batch_high"].fillna(0) > points["batch"].min()]
    for level, crossing in enumerate(inside.to_dict("records")):
        colour, ends = looks[crossing["strategy"]]["color"], (crossing["batch_low"], crossing["batch_high"])
        ratio.axvspan(*ends, color=colour, alpha=0.1, linewidth=0)
        height = 0.96 - 0.07 * level
        ratio.plot(ends, [height] * 2, color=colour, marker="|", markersize=7, transform=ratio.get_xaxis_transform())
        label = f"{ends[0]}" if ends[0] == ends[1] else f"{ends[0]}–{ends[1]}"
        x, offset, side = (ends[0], -4, "right") if ends[0] > 2 * points["batch"].min() else (ends[1], 4, "left")
        place: Any = {
            "xycoords": ratio.get_xaxis_transform(),
            "textcoords": "offset points",
            "ha": side,
            "va": "center",
        }
        ratio.annotate(label, (x, height), (offset, 0), color=colour, fontsize=8, **place)
    batch_axis(ratio, points["batch"])
    ratio.set_xlabel("batch size\nrows")
    time.set_yscale("log")
    log_axis(time.yaxis)
    # A single disturbed round can make a band far taller than the curves, so the medians set the scale.
    if points["ratio"].notna().any():
        low, high = points["ratio"].min(), points["ratio"].max()
        ratio.set_yscale("log")
        ratio.set_ylim(low / 1.08, high * 1.08 * (high / low) ** (0.07 * len(inside)))
        log_axis(ratio.yaxis)


def batching_figure(
    summary: pd.DataFrame, crossovers: pd.DataFrame, cpu: str, published_rows: Mapping[int, int] | None = None
) -> Figure:
    """For each view of the samples, a column for each n: time or throughput above, ratio to the baseline below."""
    views, looks = list(groups(summary, VIEW)), looks_for(strategies_of(summary), SEATS)
    across = min(summary["n"].nunique(), 4)
    strips = [
        (view, points, sorted(points["n"].unique())[start : start + across])
        for view, points in views
        for start in range(0, points["n"].nunique(), across)
    ]
    with mpl.rc_context(STYLE):
        figure = new_figure(max(3.3 * across, 7.5), 5.6, len(strips))
        for panel, (view, points, sizes) in zip(
            figure.subfigures(len(strips), squeeze=False).flat, strips, strict=True
        ):
            grid = panel.subplots(2, len(sizes), sharex="col", squeeze=False, height_ratios=(1, 1.25))
            crossings = crossovers.merge(pd.DataFrame([view]))
            for n, time, ratio in zip(sizes, *grid, strict=True):
                time.set_title(f"n = {n}")
                _draw_size(time, ratio, points[points["n"] == n], crossings[crossings["n"] == n], looks)
                if published_rows and n in published_rows:
                    ratio.axvline(published_rows[n] / NBAR, color=GREY, linestyle=":")
            grid[0, 0].set_ylabel("operations per second" if view["operation"] in OPERATIONS else "time (ms)")
            grid[1, 0].set_ylabel(f"time ÷ {points['baseline'].iloc[0]}")
            keys = keys_for(strategies_of(points), looks)
            keys["95% interval"] = Patch(color=GREY, alpha=0.25, linewidth=0)
            keys["crossover (batch size)"] = Line2D([], [], color=GREY, marker="|", markersize=7)
            if published_rows:
                keys["published crossover"] = Line2D([], [], color=GREY, linestyle=":")
            caption(panel, view, cpu, keys)
    return figure
