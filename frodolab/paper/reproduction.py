"""Reproduce "The Matrix Reloaded" on this machine."""

from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from frodolab.bench import runner
from frodolab.errors import InputError, choice
from frodolab.paper import experiments
from frodolab.paper.claims import claims
from frodolab.paper.figures import figures
from frodolab.paper.questions import answers
from frodolab.paper.report import report
from frodolab.paper.table import table2
from frodolab.results import plots
from frodolab.results.run import Results
from frodolab.simd.isa import resolve
from frodolab.text import replacing

REPORT = "report.html"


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
        written = [
            path for stem, figure in figures(self._samples(), self._cpu) for path in plots.save(figure, out, stem)
        ]
        images = {path.stem: path.read_bytes() for path in written if path.suffix == ".svg"}
        with replacing(out / REPORT) as file:
            file.write(report(self, images).encode())
        return [*written, out / REPORT]


def reproduce(
    out: runner.Place | None = None,
    *,
    quick: bool = False,
    only: str | Iterable[str] = experiments.EXPERIMENTS,
    isa: str = "auto",
    resume: bool = False,
    overwrite: bool = False,
    progress: bool = True,
) -> Reproduction:
    """Measure Table 2, Figure 2 and the paper's open questions: with AVX2 like the paper, and then with `isa`.

    With `out`, that folder gets the samples as they are finished, and then the figures and the report. `resume` goes on
    with the run in it, under the settings that it was started with. `only` picks from "table2", "figure2", "decaps",
    "levels", "shake" and "panel".
    """
    if resume:
        results = runner.resume("reproduce", out, progress)
    else:
        chosen = [
            choice("experiment", name, experiments.EXPERIMENTS) for name in ([only] if isinstance(only, str) else only)
        ]
        if not chosen:
            raise InputError("`only` names no experiment.")
        cells = experiments.cells(quick, chosen, resolve(isa).name)
        results = runner.run("reproduce", cells, out, overwrite, progress)
    reproduction = Reproduction(results.frame, results.record)
    if out is not None:
        reproduction._publish(Path(out))
    return reproduction
