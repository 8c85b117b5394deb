"""How all figures look. The first colours are Okabe and Ito's. Each line has a marker too, for those who need it."""

import io
import itertools
import math
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import matplotlib as mpl
import numpy as np
from matplotlib.figure import Figure, SubFigure
from matplotlib.ticker import FixedLocator, FuncFormatter, MaxNLocator, NullLocator

from frodolab.errors import InputError
from frodolab.report.formats import figure_file

GREY = "#666666"
STYLE: Any = {
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "grid.color": "#e6e6e6",
    "legend.frameon": False,
    "lines.linewidth": 1.2,
    "lines.markersize": 3.5,
    "text.parse_math": False,  # users' names are text
}
COLUMN = 3.4  # inches: the width of a column of a paper. A figure of that width has type of 7 points.
COLUMN_STYLE: Any = STYLE | {"font.size": 7, "axes.titlesize": 7, "lines.linewidth": 0.9, "lines.markersize": 2.2}
PLAIN = FuncFormatter(lambda value, _: f"{value:,.6g}" if value < 1e6 else f"{value:,.0f}")

_COLOURS: tuple[str, ...] = (
    "#000000",
    "#D55E00",
    "#0072B2",
    "#009E73",
    "#CC79A7",
    "#E69F00",
    "#56B4E9",
    "#882255",
    "#999933",
)
_COLOURS += ("#332288", "#44AA99", "#AA4499", "#8C510A", "#117733", "#6699CC", "#EE8866", "#777777", "#CC3344")
_MARKERS = "os^DvP*X<>"
_RESERVED_SEATS = 6  # where any name has a seat, these go to no other
_TICKS = ((1,), (1, 3), (1, 2, 5))  # within a decade, from the coarsest on
_LINE = 0.125  # inches for a line of a caption or a legend in a column
_LETTERS = 58  # in such a line


class _Figure(Figure):
    def _repr_png_(self) -> bytes:
        """Notebooks show the figure without pyplot."""
        return render(self, "png", dpi=max(110, round(620 / self.get_figwidth())))


def new_figure(width: float, height: float, strips: int = 1) -> Figure:
    """`height` is that of each strip, in inches."""
    if strips > 24:
        raise InputError(f"These samples need {strips} rows of plots. Select fewer sizes or experiments.")
    return _Figure(figsize=(width, height * strips), layout="constrained")


class Strip(NamedTuple):
    """A part of a figure for a column, with its caption above and its legend below."""

    caption: str
    height: float  # of its plots, in inches
    keys: Mapping[str, Any]  # what the legend shows, by label


def column_figure(strips: Sequence[Strip]) -> tuple[Figure, list[SubFigure]]:
    """A figure as wide as a column, and the panel of each strip. Draw it within `COLUMN_STYLE`."""
    captions = [textwrap.fill(strip.caption, _LETTERS) for strip in strips]
    labels = [[textwrap.fill(f" {name}", _LETTERS - 8) for name in strip.keys] for strip in strips]
    columns = [max(1, min(len(each), _LETTERS // (7 + max(map(len, each))))) for each in labels]
    heights = []
    for strip, caption, names, across in zip(strips, captions, labels, columns, strict=True):
        legend_lines = math.ceil(len(names) / across) * 1.3 + sum(name.count("\n") for name in names)
        heights.append(strip.height + _LINE * (caption.count("\n") + 2.5 + legend_lines))
    figure = new_figure(COLUMN, sum(heights) / len(strips), len(strips))
    panels = list(figure.subfigures(len(strips), squeeze=False, height_ratios=heights).flat)
    for panel, strip, caption, names, across in zip(panels, strips, captions, labels, columns, strict=True):
        panel.suptitle(caption, fontsize=7)
        spacing: Any = {"handlelength": 1.6, "handletextpad": 0.2, "columnspacing": 1, "labelspacing": 0.3}
        panel.legend(strip.keys.values(), names, loc="outside lower center", ncols=across, **spacing)
    return figure, panels


def render(figure: Figure, kind: str, dpi: int | None = None) -> bytes:
    """The same samples give the same file. A PDF has its fonts embedded as TrueType, as publishers ask."""
    image, undated = io.BytesIO(), {"svg": {"Date": None}, "pdf": {"CreationDate": None}, "png": {"Software": None}}
    with mpl.rc_context({"svg.hashsalt": "frodolab", "pdf.fonttype": 42}):
        figure.savefig(
            image, format=kind, dpi=dpi or (300 if figure.get_figwidth() == COLUMN else 200), metadata=undated[kind]
        )
    return image.getvalue()


def files_of(figure: Figure, stem: str, kinds: Sequence[str]) -> dict[str, bytes]:
    """Return the figure in each of these formats, by the name of its file."""
    files = {}
    for kind in kinds:
        files[figure_file(stem, kind)] = render(figure, kind)
        figure.set_layout_engine("none")  # the layout is settled, and working it out is most of the time
    figure.set_layout_engine("constrained")
    return files


def looks_for(names: Iterable[str], seats: Mapping[str, int] | None = None) -> dict[str, dict[str, Any]]:
    """A colour and a marker for each name. One that has a seat gets the look of that number."""
    names, seats, first = list(names), seats or {}, _RESERVED_SEATS if seats else 0
    taken = {seats[name] for name in names if name in seats}
    free = (seat for seat in itertools.count(first) if seat not in taken)
    looks = {}
    for name in names:
        seat = seats[name] if name in seats else next(free)
        colour = seat if seat < first else first + (seat - first) % (len(_COLOURS) - first)
        looks[name] = {"color": _COLOURS[colour], "marker": _MARKERS[seat % len(_MARKERS)]}
    return looks


def log_axis(axis: Any) -> None:
    """Plain numbers on a logarithmic axis: the roundest of which its range holds at least three."""
    low, high = axis.get_view_interval()
    decades = 10.0 ** np.arange(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    choices = [np.outer(decades, steps).ravel() for steps in _TICKS]
    choices.append(np.asarray(MaxNLocator(4, min_n_ticks=3, steps=[1, 2, 5, 10]).tick_values(low, high)))
    inside = [ticks[(low <= ticks) & (ticks <= high)] for ticks in choices]
    axis.set_major_locator(FixedLocator(next((list(ticks) for ticks in inside if len(ticks) >= 3), list(inside[-1]))))
    axis.set_major_formatter(PLAIN)
    axis.set_minor_locator(NullLocator())
