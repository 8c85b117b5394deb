"""The results of a reproduction that counts instead of timing, and so comes out the same on every machine."""

import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import pandas as pd
from matplotlib.figure import Figure

from frodolab import __version__
from frodolab.report import page
from frodolab.results import folder, plots
from frodolab.text import replacing

VERSION = 1
RESULTS, REPORT = "results.json", "report.html"


class Section(NamedTuple):
    title: str
    text: str  # paragraphs, with an empty line between them
    table: pd.DataFrame | None = None  # as it is shown
    figures: Sequence[str] = ()


class Findings:
    """`tables` are DataFrames and `figures` matplotlib's, both by name. `report` is the HTML file, if one was saved."""

    def __init__(
        self, title: str, tables: Mapping[str, pd.DataFrame], figures: Mapping[str, Figure], sections: list[Section]
    ) -> None:
        self.tables, self.figures = dict(tables), dict(figures)
        self.report: Path | None = None
        self._title, self._sections = title, sections

    def _save(self, out: Path, kind: str) -> None:
        tables = {name: json.loads(frame.to_json(orient="records")) for name, frame in self.tables.items()}
        document = {"format": f"frodolab-{kind}", "version": VERSION, "frodolab": __version__, **tables}
        with replacing(out / RESULTS) as file:
            file.write(json.dumps(document, indent=1).encode() + b"\n")
        parts = []
        for section in self._sections:
            parts += [
                page.tag("h2", section.title),
                *(page.tag("p", text) for text in section.text.split("\n\n") if text),
            ]
            parts += [] if section.table is None else [page.table(section.table)]
            for name in section.figures:
                _, svg = plots.save(self.figures[name], out, name)
                parts.append(page.image(name, svg.read_bytes()))
        with replacing(out / REPORT) as file:
            file.write(page.page(self._title, "\n".join(parts)).encode())
        self.report = out / REPORT

    def __repr__(self) -> str:
        return f"<{self._title}: tables {', '.join(self.tables)}; figures {', '.join(self.figures)}>"


def claim(out: str | os.PathLike[str] | None, overwrite: bool) -> Path | None:
    """Refuse an unfit folder before the work starts."""
    if out is not None:
        folder.claim(Path(out), overwrite, "Choose another folder, or pass --overwrite.")
    return None if out is None else Path(out)


def counted(value: float) -> str:
    return "" if pd.isna(value) else f"{value:,.0f}"


def difference(ratio: float) -> str:
    return "" if pd.isna(ratio) else f"{ratio - 1:+.1%}"
