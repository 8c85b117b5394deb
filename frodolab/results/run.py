"""Measurements, and what users do with them."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from frodolab.errors import InputError, choice, unknown
from frodolab.report.folder import claim
from frodolab.results import analysis, folder
from frodolab.results.spelling import recorded_name

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Results:
    """`frame` has a row for each sample. `record` says what was measured, when, and on which machine.

    Ratios are to `baseline`: by default rwcf, or without it the strategy with the shortest name.
    """

    def __init__(self, frame: pd.DataFrame, record: dict[str, Any]) -> None:
        self.frame, self.record = frame, record

    def select(self, **values: object) -> "Results":
        """The samples with these values in their columns, such as `n=640` or `source=["aes", "shake"]`."""
        frame = self.frame
        for column, wanted in values.items():
            if column not in frame:
                raise unknown("column", column, frame.columns)
            frame = frame[frame[column].isin(wanted if isinstance(wanted, list | tuple | set | range) else [wanted])]
        return Results(frame, self.record)

    def summary(self, baseline: str | None = None) -> pd.DataFrame:
        """The median seconds of a call and the median ratio to the baseline, each with a 95% interval."""
        return analysis.summary(self._samples(), self._spelling(baseline))

    def crossovers(self, baseline: str | None = None) -> pd.DataFrame:
        """For each strategy, the interval of batch sizes in which it overtakes the baseline, or "none in range"."""
        return analysis.crossovers(self._samples(), self._spelling(baseline))

    def plot(self, baseline: str | None = None, *, kind: str = "batching") -> "Figure":
        """By default, time and ratio against batch size, with confidence bands and crossovers.

        "winners" is a map over n and batch size, "limit" is speed against the core's limit, and "memory" is time
        against workspace.
        """
        from frodolab.results import explanations
        from frodolab.results.plots import batching_figure

        if (kind := choice("plot", kind, ["batching", *explanations.KINDS])) != "batching":
            return explanations.explanation(kind, self._samples(), self._cpu)
        return batching_figure(self.summary(baseline), self.crossovers(baseline), self._cpu)

    def save(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Write the samples and the record to a folder that `frodolab.load` reopens."""
        place = claim(path, overwrite, "Choose another folder, or pass overwrite=True.")
        folder.write(place, self.frame, self.record)

    def _publish(self, out: Path, baseline: str | None = None) -> list[Path]:
        """Write the figures of each view of the samples."""
        from frodolab.report import style
        from frodolab.results import explanations

        written: list[Path] = []
        for view, samples in analysis.groups(self._samples(), analysis.VIEW):
            part, stem = Results(samples, self.record), "-".join(view.values())
            written += style.save(part.plot(baseline), out, stem)
            for kind in explanations.KINDS:
                if explanations.can_draw(kind, samples):
                    written += style.save(part.plot(kind=kind), out, f"{stem}-{kind}")
        return written

    @property
    def _cpu(self) -> str:
        machine = self.record.get("machine", {})
        return f"{machine['cpu']} ({machine.get('microarchitecture')})" if "cpu" in machine else "an unrecorded machine"

    def _samples(self) -> pd.DataFrame:
        if self.frame.empty:
            raise InputError("There are no samples: the run has finished no measurement, or the selection is empty.")
        return self.frame

    def _spelling(self, baseline: str | None) -> str | None:
        return None if baseline is None else recorded_name(baseline, self.frame["strategy"].unique(), self.record)

    def __repr__(self) -> str:
        names = ", ".join(analysis.strategies_of(self.frame))
        return f"<Results: {len(self.frame):,} samples of {names or 'nothing'} on {self._cpu}>"
