"""How all figures look. Colours are Okabe and Ito's, and each line has a marker, so none is told by colour alone."""

import io
import itertools
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib as mpl
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from frodolab.errors import InputError
from frodolab.text import replacing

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
PLAIN = FuncFormatter(lambda value, _: f"{value:,g}")

_COLOURS = ("#000000", "#D55E00", "#0072B2", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")
_MARKERS = "os^DvP*X<>"
# The ticks within a decade, for an axis that spans more than this factor.
_TICKS = {300: (1,), 12: (1, 2, 5), 3: (1, 1.5, 2, 3, 5, 7)}
_FINEST_TICKS = (1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 7, 8, 9)


class _Figure(Figure):
    def _repr_png_(self) -> bytes:
        """Notebooks show the figure without pyplot."""
        return render(self, "png", dpi=110)


class Saved(NamedTuple):
    png: Path
    svg: Path


def new_figure(width: float, height: float, strips: int = 1) -> Figure:
    """`height` is that of each strip, in inches."""
    if strips > 24:
        raise InputError(f"These samples need {strips} rows of plots. Select fewer sizes or experiments.")
    return _Figure(figsize=(width, height * strips), layout="constrained")


def render(figure: Figure, kind: str, dpi: int = 200) -> bytes:
    image = io.BytesIO()
    with mpl.rc_context({"svg.hashsalt": "frodolab"}):  # the same samples give the same file
        figure.savefig(image, format=kind, dpi=dpi, metadata={"Date": None} if kind == "svg" else {"Software": None})
    return image.getvalue()


def save(figure: Figure, out: Path, stem: str) -> Saved:
    stem = re.sub(r"[^\w-]", "_", stem)  # it may come from a user's file
    paths = Saved(out / f"{stem}.png", out / f"{stem}.svg")
    for kind, path in paths._asdict().items():
        with replacing(path) as file:
            file.write(render(figure, kind))
    return paths


def looks_for(names: Iterable[str], seats: Mapping[str, int] | None = None) -> dict[str, dict[str, Any]]:
    """A colour and a marker for each name. One that has a seat gets the look of that number."""
    names, seats = list(names), seats or {}
    taken = {seats[name] for name in names if name in seats}
    free = (seat for seat in itertools.count() if seat not in taken)
    looks = {}
    for name in names:
        seat = seats[name] if name in seats else next(free)
        looks[name] = {"color": _COLOURS[seat % len(_COLOURS)], "marker": _MARKERS[seat % len(_MARKERS)]}
    return looks


def log_axis(axis: Any) -> None:
    """Plain numbers on a logarithmic axis, as many as its range has room for."""
    low, high = axis.get_view_interval()
    ticks = next((ticks for factor, ticks in _TICKS.items() if high / low > factor), _FINEST_TICKS)
    axis.set_major_locator(LogLocator(subs=ticks))
    axis.set_major_formatter(PLAIN)
    axis.set_minor_formatter(NullFormatter())
