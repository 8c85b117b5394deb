"""A saved reproduction, and what can be read from it. Nothing here measures, so nothing loads numba."""

import os
from pathlib import Path

import pandas as pd

from frodolab.errors import InputError
from frodolab.paper import report
from frodolab.paper.claims import claims
from frodolab.paper.questions import answers
from frodolab.paper.table import table2
from frodolab.report.page import write_page
from frodolab.results import folder
from frodolab.results.run import Results


class Reproduction(Results):
    """The results of `reproduce`, which can be set beside the paper."""

    def table2(self) -> pd.DataFrame:
        """A row for each entry of Table 2: measured microseconds and ratio, published kilocycles and ratio."""
        return table2(self.frame)

    def claims(self) -> pd.DataFrame:
        """Each claim with the published and the measured figure: "confirmed", "not confirmed" or "within noise"."""
        return claims(self.frame)

    def answers(self) -> pd.DataFrame:
        """The answers to the questions that the paper leaves open."""
        return answers(self.frame)

    def _publish(self, out: Path, baseline: str | None = None) -> list[Path]:
        """Write the figures and the report."""
        if baseline is not None:
            raise InputError("A reproduction is drawn against the paper's baselines. For another, use Results.plot.")
        from frodolab.paper.figures import figures
        from frodolab.report import style

        saved = {stem: style.save(figure, out, stem) for stem, figure in figures(self._samples(), self._cpu)}
        images = {stem: files.svg for stem, files in saved.items()}
        page = write_page(out, report.TITLE, report.sections(self, list(images)), images)
        return [*(path for files in saved.values() for path in files), page]


def load(path: str | os.PathLike[str]) -> Results:
    """Open a saved run: its folder, or a CSV file of its samples."""
    frame, record = folder.read(Path(path))
    return Reproduction(frame, record) if record.get("kind") == "reproduce" else Results(frame, record)
