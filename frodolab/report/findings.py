"""The results of a reproduction that counts instead of timing, and so comes out the same on every machine."""

import json
from collections.abc import Mapping
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from frodolab import __version__
from frodolab.report import style
from frodolab.report.page import Section, write_page
from frodolab.support.files import replacing

VERSION = 1
RESULTS = "results.json"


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
        images = {name: style.save(figure, out, name) for name, figure in self.figures.items()}
        self.report = write_page(out, self._title, self._sections, images)

    def __repr__(self) -> str:
        return f"<{self._title}: tables {', '.join(self.tables)}; figures {', '.join(self.figures)}>"
