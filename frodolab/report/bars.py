"""Bar charts."""

from collections.abc import Mapping
from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from frodolab.report.style import GREY, STYLE, looks_for, new_figure

_HATCHES = ("", "//", "..", "\\\\", "xx", "--")
_PUBLISHED: Any = {"linestyle": "", "marker": "D", "color": "white", "markeredgecolor": "black", "markersize": 6}


def bar_figure(bars: pd.DataFrame, title: str, ylabel: str, seats: Mapping[str, int] | None = None) -> Figure:
    """A plot for each `facet` and a bar for each `series` at each `x`, of height `value`, from `low` to `high`.

    A `published` value, where there is one, is drawn over its bar.
    """
    series, facets = list(bars["series"].unique()), bars.groupby("facet", sort=False)
    looks, width = looks_for(series, seats), 0.8 / len(series)
    keys: dict[str, Any] = {}
    last_keys: dict[str, Any] = {}
    with mpl.rc_context(STYLE):
        figure = new_figure(9.9, 3.6)
        row = figure.subplots(1, len(facets), sharey=True, squeeze=False)[0]
        for axes, (facet, part) in zip(row, facets, strict=True):
            places = list(part["x"].unique())
            for name, group in part.groupby("series", sort=False):
                index = series.index(name)
                x = np.array([places.index(x) for x in group["x"]]) + (index - (len(series) - 1) / 2) * width
                errors = [group["value"] - group["low"], group["high"] - group["value"]]
                fill: Any = {"color": looks[str(name)]["color"], "alpha": 0.6}
                fill |= {"hatch": _HATCHES[index % len(_HATCHES)], "hatchcolor": "white"}
                keys[str(name)] = axes.bar(x, group["value"], 0.92 * width, yerr=errors, **fill)
                if "published" in group and group["published"].notna().any():
                    [last_keys["published"]] = axes.plot(x, group["published"], **_PUBLISHED)
            axes.set_xticks(range(len(places)), places)
            axes.axhline(1, color=GREY, linewidth=0.8)
            axes.set(title=facet, axisbelow=True)
            axes.grid(visible=False, axis="x")
        row[0].set_ylabel(ylabel)
        keys |= last_keys
        figure.legend(keys.values(), keys, loc="outside lower center", ncols=len(keys))
        figure.suptitle(title, fontsize=9.5)
    return figure
