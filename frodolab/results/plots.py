"""Figures. Colours are Okabe and Ito's, and each line has its own marker, so none is told by colour alone."""

import io
import itertools
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter, NullLocator

from frodolab.bench.kem_calls import OPERATIONS
from frodolab.errors import InputError
from frodolab.params import NBAR
from frodolab.results.analysis import VIEW, groups, strategies_of
from frodolab.strategies.plans import PRODUCTS, SOURCES
from frodolab.text import replacing

_COLOURS = ("#000000", "#D55E00", "#0072B2", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")
_MARKERS = "os^DvP*X<>"
_SEATS = {"rwcf": 0, "transpose": 1, "strassen": 2, "tiled": 3, "auto": 4}  # the same look in every figure
_GREY = "#666666"
STYLE: Any = {
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "grid.color": "#e6e6e6",
    "legend.frameon": False,
    "lines.linewidth": 1.2,
    "lines.markersize": 3.5,
    "text.parse_math": False,  # a strategy's name is text
}
PLAIN = FuncFormatter(lambda value, _: f"{value:,g}")


class _Figure(Figure):
    def _repr_png_(self) -> bytes:
        """Notebooks show the figure without pyplot."""
        return render(self, "png", dpi=110)


def render(figure: Figure, kind: str, dpi: int = 200) -> bytes:
    image = io.BytesIO()
    with mpl.rc_context({"svg.hashsalt": "frodolab"}):  # the same samples give the same file
        figure.savefig(image, format=kind, dpi=dpi, metadata={"Date": None} if kind == "svg" else {"Software": None})
    return image.getvalue()


def save(figure: Figure, out: Path, stem: str) -> list[Path]:
    """Write the figure as PNG and as SVG."""
    stem = re.sub(r"[^\w-]", "_", stem)  # it may come from a file of samples
    paths = [out / f"{stem}.{kind}" for kind in ("png", "svg")]
    for path in paths:
        with replacing(path) as file:
            file.write(render(figure, path.suffix[1:]))
    return paths


def looks_for(names: Iterable[str]) -> dict[str, dict[str, Any]]:
    names = list(names)
    free = (seat for seat in itertools.count() if seat not in [_SEATS.get(name) for name in names])
    seats = {name: _SEATS[name] if name in _SEATS else next(free) for name in names}
    return {
        name: {"color": _COLOURS[i % len(_COLOURS)], "marker": _MARKERS[i % len(_MARKERS)]} for name, i in seats.items()
    }


def log_axis(axis: Any) -> None:
    """Plain numbers on a logarithmic axis, as many as its range has room for."""
    low, high = axis.get_view_interval()
    steps = (
        (1,)
        if high / low > 300
        else (1, 2, 5)
        if high / low > 12
        else (1, 1.5, 2, 3, 5, 7)
        if high / low > 3
        else (1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 7, 8, 9)
    )
    axis.set_major_locator(LogLocator(subs=steps))
    axis.set_major_formatter(PLAIN)
    axis.set_minor_formatter(NullFormatter())


def batch_axis(axes: Axes, batches: "pd.Series[int]") -> None:
    axes.set_xscale("log", base=2)
    ticks = [2**i for i in range(int(batches.max()).bit_length()) if 2**i >= batches.min()]
    ticks = sorted(batches.unique()) if batches.nunique() <= 4 or len(ticks) < 2 else ticks[:: 1 + len(ticks) // 10]
    axes.set_xticks(ticks, [f"{batch}\n{NBAR * batch}" for batch in ticks])
    axes.xaxis.set_minor_locator(NullLocator())


def new_figure(width: float, height: float, strips: int) -> Figure:
    if strips > 24:
        raise InputError(f"These samples need {strips} rows of plots. Select fewer sizes or experiments.")
    return _Figure(figsize=(width, height * strips), layout="constrained")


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
    views, looks = list(groups(summary, VIEW)), looks_for(strategies_of(summary))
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
                    ratio.axvline(published_rows[n] / NBAR, color=_GREY, linestyle=":")
            grid[0, 0].set_ylabel("operations per second" if view["operation"] in OPERATIONS else "time (ms)")
            grid[1, 0].set_ylabel(f"time ÷ {points['baseline'].iloc[0]}")
            keys = keys_for(strategies_of(points), looks)
            keys["95% interval"] = Patch(color=_GREY, alpha=0.25, linewidth=0)
            keys["crossover (batch size)"] = Line2D([], [], color=_GREY, marker="|", markersize=7)
            if published_rows:
                keys["published crossover"] = Line2D([], [], color=_GREY, linestyle=":")
            caption(panel, view, cpu, keys)
    return figure


def bar_figure(bars: pd.DataFrame, title: str, ylabel: str) -> Figure:
    """A plot for each `facet` and a bar for each `series` at each `x`, of height `value`, from `low` to `high`.

    A `published` value, where there is one, is drawn over its bar.
    """
    series = list(bars["series"].unique())
    facets, looks, width = list(groups(bars, ["facet"])), looks_for(series), 0.8 / len(series)
    with mpl.rc_context(STYLE):
        figure = _Figure(figsize=(9.9, 3.6), layout="constrained")
        row = figure.subplots(1, len(facets), sharey=True, squeeze=False)[0]
        keys: dict[str, Any] = {}
        for axes, (key, part) in zip(row, facets, strict=True):
            places = list(part["x"].unique())
            for (name,), group in part.groupby(["series"], sort=False):
                index = series.index(name)
                x = np.array([places.index(x) for x in group["x"]]) + (index - (len(series) - 1) / 2) * width
                errors = [group["value"] - group["low"], group["high"] - group["value"]]
                colour, hatch = looks[str(name)]["color"], ("", "//", "..", "\\\\", "xx", "--")[index % 6]
                keys[str(name)] = axes.bar(
                    x,
                    group["value"],
                    0.92 * width,
                    yerr=errors,
                    color=colour,
                    alpha=0.6,
                    hatch=hatch,
                    hatchcolor="white",
                )
                if "published" in group and group["published"].notna().any():
                    look: Any = {"marker": "D", "color": "white", "markeredgecolor": "black", "markersize": 6}
                    [published] = axes.plot(x, group["published"], linestyle="", **look)
                    keys = {**{k: v for k, v in keys.items() if k != "published"}, "published": published}
            axes.set_xticks(range(len(places)), places)
            axes.axhline(1, color=_GREY, linewidth=0.8)
            axes.set(title=key["facet"], axisbelow=True)
            axes.grid(visible=False, axis="x")
        row[0].set_ylabel(ylabel)
        figure.legend(keys.values(), keys, loc="outside lower center", ncols=len(keys))
        figure.suptitle(title, fontsize=9.5)
    return figure
