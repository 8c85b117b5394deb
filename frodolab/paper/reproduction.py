"""A saved reproduction, and what can be read from it. Nothing here measures, so nothing loads numba."""

import os
from pathlib import Path

import pandas as pd

from frodolab.errors import InputError
from frodolab.paper import prose, report
from frodolab.paper.claims import COLUMNS, claims
from frodolab.paper.latex import table2_tex
from frodolab.paper.questions import answers
from frodolab.paper.table import first_pass, table2
from frodolab.report.formats import FOR_A_PAPER, REPORT
from frodolab.report.page import page
from frodolab.results import folder
from frodolab.results.file_names import METHOD, TABLE_2
from frodolab.results.run import Results


class Reproduction(Results):
    """The results of `reproduce`, which can be set beside the paper."""

    def table2(self) -> pd.DataFrame:
        """A row for each entry of Table 2: measured time, cycles and ratio, and the published ones."""
        return table2(self._samples())

    def claims(self) -> pd.DataFrame:
        """Each claim with the published and the measured figure: "confirmed", "not confirmed" or "within noise".

        For a size, such as "by 9%", that only says whether ours is about the same. Only the first pass is judged.
        """
        return claims(self._samples())[COLUMNS]

    def answers(self) -> pd.DataFrame:
        """The answers to the questions that the paper leaves open."""
        return answers(self._samples())

    def _drawn(self, baseline: str | None = None) -> dict[str, bytes]:
        """Return the figures, the table and the paragraph for a paper, and the report, by the names of their files."""
        if baseline is not None:
            raise InputError("A reproduction is drawn against the paper's baselines. For another, use Results.plot.")
        from frodolab.paper.figures import figures
        from frodolab.report import style

        samples, cpu = self._samples(), self._cpu
        files: dict[str, bytes] = {}
        stems = []
        for stem, figure in figures(samples, cpu):
            files |= style.files_of(figure, stem, FOR_A_PAPER)
            stems.append(stem)
        first = first_pass(samples)
        files[METHOD] = (prose.method(first, self.record, cpu) + "\n").encode()
        if len(table := table2(first)):
            files[TABLE_2] = table2_tex(table, cpu).encode()
        files[REPORT] = page(report.TITLE, report.sections(self, stems), files)
        return files


def load(path: str | os.PathLike[str]) -> Results:
    """Open a saved run: its folder, or a CSV file of its samples."""
    frame, record = folder.read(Path(path))
    return Reproduction(frame, record) if record.get("kind") == "reproduce" else Results(frame, record)
