"""A saved reproduction, and what can be read from it. Nothing here measures, so nothing loads numba."""

import os
from pathlib import Path

import pandas as pd

from frodolab.errors import InputError
from frodolab.paper import prose, report
from frodolab.paper.claims import COLUMNS, claims
from frodolab.paper.latex import table2_tex
from frodolab.paper.questions import answers
from frodolab.paper.table import table2
from frodolab.report.page import write_page
from frodolab.results import folder
from frodolab.results.run import Results
from frodolab.support.files import replacing


class Reproduction(Results):
    """The results of `reproduce`, which can be set beside the paper."""

    def table2(self) -> pd.DataFrame:
        """A row for each entry of Table 2: measured time, cycles and ratio, and the published ones."""
        return table2(self._samples())

    def claims(self) -> pd.DataFrame:
        """Each claim with the published and the measured figure: "confirmed", "not confirmed" or "within noise".

        For a size, such as "by 9%", that only says whether ours is about the same.
        """
        return claims(self._samples())[COLUMNS]

    def answers(self) -> pd.DataFrame:
        """The answers to the questions that the paper leaves open."""
        return answers(self._samples())

    def _publish(self, out: Path, baseline: str | None = None) -> list[Path]:
        """Write the figures, the table and the paragraph for a paper, and the report."""
        if baseline is not None:
            raise InputError("A reproduction is drawn against the paper's baselines. For another, use Results.plot.")
        from frodolab.paper.figures import figures
        from frodolab.report import style

        samples, cpu = self._samples(), self._cpu
        images = {stem: style.save(figure, out, stem, style.FOR_A_PAPER) for stem, figure in figures(samples, cpu)}
        first = report.first_pass(samples)
        texts = {out / "method.txt": prose.method(first, self.record, cpu) + "\n"}
        if len(table := table2(first)):
            texts[out / "table2.tex"] = table2_tex(table, cpu)
        for path, text in texts.items():
            with replacing(path) as file:
                file.write(text.encode())
        page = write_page(out, report.TITLE, report.sections(self, list(images)), images)
        return [*(path for files in images.values() for path in files), *texts, page]


def load(path: str | os.PathLike[str]) -> Results:
    """Open a saved run: its folder, or a CSV file of its samples."""
    frame, record = folder.read(Path(path))
    return Reproduction(frame, record) if record.get("kind") == "reproduce" else Results(frame, record)
