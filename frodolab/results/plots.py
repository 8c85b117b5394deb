"""This module plots times and ratios against the batch size or n. Every figure is as wide as a column of a paper."""

from collections.abc import Callable, Mapping
from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import NullLocator

from frodolab.report.style import COLUMN_STYLE, GREY, Strip, column_figure, line_styles, log_axis, ratio_axis
from frodolab.results.analysis import VIEW, groups, spread, strategies_of
from frodolab.terms import PRODUCTS, SOURCES, WHOLE

_FORMS = ("-winograd(", "-winograd(levels=2, ", "(")
# A strategy's position here gives it the same colour and marker in every figure. The gaps are for users' strategies.
_PALETTE_ORDER = ["rwcf", "x64", "strassen", "tiled", "auto", "transpose", "", "", "", "", "strassen(products=8)"]
_PALETTE_ORDER += ["mixed", "columns", "strassen(levels=2)", "strassen(levels=3)", "fused-strassen"]
_PALETTE_ORDER += [f"strassen{form}leaf={leaf})" for form in _FORMS for leaf in ("tiled", "mixed")]
_PALETTE_ORDER += ["strassen(fused=False)", "amx", *(f"rwcf(panel={panel})" for panel in (1, 2, 4, 16, 32))]
_PALETTE_ORDER += ["strassen(leaf=amx)", *(f"strassen(levels={levels}, leaf=amx)" for levels in (2, 3))]
PALETTE_INDICES = {name: index for index, name in enumerate(_PALETTE_ORDER) if name} | {"rwcf(panel=8)": 0}

_LABELS = {"strassen(products=8)": "control: 8 products"}
_NEAR = 1.3  # a curve that falls below this ratio may be cut off at the top, so that a small gain stays visible
_WIDEST_CROSSOVER = 4  # an interval that spans a larger factor says little, and its band would hide the curves
_MOST_ROWS = 6  # of plots in a strip
_ROW_HEIGHT = 1.2  # inches
_IN_A_TITLE = 18  # the most letters in a name that fits in a title
_SHORT = 12  # the most letters in a name that fits in an axis label


def line_styles_of(frame: pd.DataFrame) -> dict[str, dict[str, Any]]:
    """Return the matplotlib line style of each strategy in the frame."""
    return line_styles(strategies_of(frame), PALETTE_INDICES)


def label(name: str, frame: pd.DataFrame) -> str:
    """Return the strategy's label for a legend. The label of `auto` says which strategies it chose."""
    chosen = frame[frame["strategy"] == name].sort_values("batch")["chosen"].unique()
    return f"{name}, which chose {'; '.join(filter(None, chosen))}" if any(chosen) else _LABELS.get(name, name)


def keys_for(frame: pd.DataFrame, styles: Mapping[str, Any]) -> dict[str, Any]:
    """Return a legend handle for each strategy in the frame, keyed by its label."""
    return {label(name, frame): Line2D([], [], **styles[name]) for name in strategies_of(frame)}


def caption(view: Mapping[str, Any], cpu: str) -> str:
    operation = (PRODUCTS | WHOLE).get(view["operation"], view["operation"])
    return f"{operation}, {SOURCES.get(view['source'], view['source'])}, {view['isa']}: measured on {cpu}"


def counting_axis(axes: Axes, counts: "pd.Series[int]", most: int = 4) -> None:
    """Make the x axis logarithmic, with ticks at powers of two if the range of `counts` holds enough of them."""
    axes.set_xscale("log", base=2)
    powers = [2**i for i in range(int(counts.max()).bit_length()) if 2**i >= counts.min()]
    ticks = powers[:: -(-len(powers) // most)] if len(powers) >= 3 else spread(counts, 3)
    axes.set_xticks(ticks, [f"{tick:,}" for tick in ticks])
    axes.xaxis.set_minor_locator(NullLocator())


def _plots(panel: SubFigure, rows: int) -> list[tuple[Axes, Axes]]:
    """Return `rows` pairs of axes, each with one for times and one beside it for ratios."""
    grid = panel.add_gridspec(rows, 2)
    times = [panel.add_subplot(grid[row, 0]) for row in range(rows)]
    return [(time, panel.add_subplot(grid[row, 1])) for row, time in enumerate(times)]


def _draw_times(axes: Axes, points: pd.DataFrame, x: str, styles: Mapping[str, Any]) -> None:
    whole = points["operation"].iloc[0] in WHOLE
    for key, curve in groups(points, ["strategy"]):
        y = curve["batch"] / curve["seconds"] if whole else curve["seconds"] * 1e3
        axes.plot(curve[x], y, **styles[key["strategy"]])
    axes.set(yscale="log", ylabel="operations / s" if whole else "time (ms)")
    log_axis(axes.yaxis)
    counting_axis(axes, points[x])


def draw_ratios(axes: Axes, points: pd.DataFrame, x: str, styles: Mapping[str, Any], including: float = 1) -> None:
    """Draw each strategy's ratio to the baseline, with its confidence band, against the column `x`.

    The y axis reaches down to `including` at least.
    """
    for key, curve in groups(points, ["strategy"]):
        line_style, band = styles[key["strategy"]], (curve[x], curve["ratio_low"], curve["ratio_high"])
        axes.plot(curve[x], curve["ratio"], **line_style)
        if len(curve) > 1:
            axes.fill_between(*band, color=line_style["color"], alpha=0.2, linewidth=0)
        else:
            axes.vlines(*band, color=line_style["color"], alpha=0.3, linewidth=4)
    baseline = points["baseline"].iloc[0]
    axes.set_ylabel(f"time ÷ {baseline if len(baseline) <= _SHORT else 'baseline'}")
    counting_axis(axes, points[x])
    if points["ratio"].notna().any():  # one disturbed process can make a band far taller than the curves
        top = max(_NEAR, 1.15 * points.groupby("strategy")["ratio"].min().max()) if x != "n" else np.inf
        ratio_axis(axes, min(points["ratio"].min(), including), min(points["ratio"].max(), top))


def draw_crossover(axes: Axes, low: int, high: int, line_style: Mapping[str, Any]) -> str:
    """Draw the interval of a crossover as a vertical band, and return the interval as text."""
    axes.axvspan(low, high, color=line_style["color"], alpha=0.22, linewidth=0.8)
    return f"{low}" if low == high else f"{low}–{high}"


def paired_plots(
    summary: pd.DataFrame,
    cpu: str,
    by: str,
    extra_keys: Mapping[str, Any],
    draw: Callable[[Axes, Axes, pd.DataFrame, Mapping[str, Any]], str],
    xlabel: str,
) -> Figure:
    """Draw a strip for each view, with a row of two plots for each value of the column `by`.

    If there are many values, only some are shown. `draw` fills the two plots of a row, and returns their finding in
    words, for the title.
    """
    views, styles = list(groups(summary, VIEW)), line_styles_of(summary)
    strips = []
    for view, points in views:
        keys = keys_for(points, styles) | {"95% interval": Patch(color=GREY, alpha=0.25, linewidth=0), **extra_keys}
        baseline = points["baseline"].iloc[0]
        text = caption(view, cpu) + (f". The baseline is {baseline}" if len(baseline) > _SHORT else "")
        strips.append(Strip(text, 0.2 + _ROW_HEIGHT * len(spread(points[by], _MOST_ROWS)), keys))
    with mpl.rc_context(COLUMN_STYLE):
        figure, panels = column_figure(strips)
        for panel, (_, points) in zip(panels, views, strict=True):
            shown = spread(points[by], _MOST_ROWS)
            rows = _plots(panel, len(shown))
            for value, (time, ratio) in zip(shown, rows, strict=True):
                finding = draw(time, ratio, points[points[by] == value], styles)
                title = f"n = {value}" if by == "n" else f"batch {value}"
                time.set_title(f"{title}: {finding}" if finding else title, loc="left")
            for axes in rows[-1]:
                axes.set_xlabel(xlabel)
    return figure


def batching_figure(summary: pd.DataFrame, crossovers: pd.DataFrame, cpu: str) -> Figure:
    """Draw for each n the time or the throughput on the left, and the ratio to the baseline on the right."""
    # `auto` changes its strategy with the batch, so no single fitted line describes it.
    fitted = crossovers[crossovers["strategy"] != "auto"].dropna(subset="batch_high")
    low, high = fitted["batch_low"], fitted["batch_high"]
    drawn = fitted[(high > summary["batch"].min()) & (high <= _WIDEST_CROSSOVER * low)]

    def draw(time: Axes, ratio: Axes, points: pd.DataFrame, styles: Mapping[str, Any]) -> str:
        _draw_times(time, points, "batch", styles)
        draw_ratios(ratio, points, "batch", styles)
        inside = drawn.merge(points[[*VIEW, "n"]].iloc[:1]).sort_values("batch_high").to_dict("records")
        ranges = [draw_crossover(ratio, c["batch_low"], c["batch_high"], styles[c["strategy"]]) for c in inside]
        if inside and len(name := inside[0]["strategy"]) <= _IN_A_TITLE:
            return f"{name} overtakes at batch {ranges[0]}"
        fastest = points[points["batch"] == points["batch"].max()].sort_values("seconds").iloc[0]
        is_told = points["strategy"].nunique() > 1 and len(fastest["strategy"]) <= _IN_A_TITLE
        return f"{fastest['strategy']} leads at batch {fastest['batch']}" if is_told else ""

    keys: dict[str, Any] = {}
    if len(drawn):
        keys["upright: crossover"] = Line2D(
            [], [], color=GREY, alpha=0.4, marker="|", markersize=6, mew=3, linestyle=""
        )
    return paired_plots(summary, cpu, "n", keys, draw, "batch size (8 rows each)")


def sizes_figure(summary: pd.DataFrame, cpu: str) -> Figure:
    """Draw for each batch size the time or the throughput against n, and beside it the ratio to the baseline."""

    def draw(time: Axes, ratio: Axes, points: pd.DataFrame, styles: Mapping[str, Any]) -> str:
        _draw_times(time, points.sort_values("n", kind="stable"), "n", styles)
        draw_ratios(ratio, points.sort_values("n", kind="stable"), "n", styles)
        return ""

    return paired_plots(summary, cpu, "batch", {}, draw, "n")
