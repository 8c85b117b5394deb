"""Cycles against RAM, and the estimates against the paper."""

import matplotlib as mpl
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from frodolab.m4.kernels import NAMES, PRODUCTS
from frodolab.report import style
from frodolab.report.bars import bar_figure

SOURCES = {"cshake": "cSHAKE", "aes": "AES", "xoshiro": "xoshiro128** (non-standard)", "stored": "stored operands"}


def cycles_against_ram(runs: pd.DataFrame) -> Figure:
    runs = runs[runs["source"] != "stored"]
    looks, sources = style.looks_for(NAMES), list(runs["source"].unique())
    with mpl.rc_context(style.STYLE):
        figure = style.new_figure(9.9, 3.1, 2)
        grid = figure.subplots(2, len(sources), sharex=True, sharey="col", squeeze=False)
        for (product, source), points in runs.groupby(["product", "source"]):
            axes = grid[list(PRODUCTS).index(str(product)), sources.index(source)]
            axes.axhspan(0, points["generate_cycles"].min() / 1e6, color=style.GREY, alpha=0.15, linewidth=0)
            for run in points.to_dict("records"):
                axes.plot(run["scratch_bytes"], run["cycles"] / 1e6, markersize=7, **looks[run["kernel"]])
            axes.set(title=f"{PRODUCTS[str(product)]} + E, {SOURCES[str(source)]}", xscale="log", xlim=(70, 20_000))
            axes.set_ylim(0, 1.1 * runs[runs["source"] == source]["cycles"].max() / 1e6)
            axes.xaxis.set_major_formatter(style.PLAIN)
        for axes in grid[-1]:
            axes.set_xlabel("RAM beside the operands (bytes)")
        for axes in grid[:, 0]:
            axes.set_ylabel("estimated cycles (millions)")
        keys = {name: Line2D([], [], linestyle="", markersize=7, **looks[name]) for name in NAMES}
        band = {"generating A alone, at best": Patch(color=style.GREY, alpha=0.15, linewidth=0)}
        figure.legend([*keys.values(), *band.values()], [*keys, *band], loc="outside lower center", ncols=6)
        figure.suptitle("Round 1 FrodoKEM-640 on an emulated Cortex-M4: RAM is counted, cycles are estimated", size=9.5)
    return figure


def against_the_paper(table: pd.DataFrame) -> Figure:
    rows = table[(table["kernel"] != "c") & (table["part"] != "total")]
    bars = pd.DataFrame(
        {"facet": rows["source"].map(SOURCES), "x": rows["product"].map(PRODUCTS), "series": rows["part"]}
    ).assign(value=rows["ratio"], low=rows["ratio"], high=rows["ratio"])
    title = "Our versions of the paper's routines: estimated cycles beside its measured ones"
    return bar_figure(bars, title, "estimated ÷ published")
