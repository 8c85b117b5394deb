"""Measurements, and what users do with them."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from frodolab.errors import InputError, choice, unknown
from frodolab.report.formats import FOR_A_PAPER
from frodolab.results import analysis, conditions, folder, samples, winners
from frodolab.results.file_names import FIGURE_KINDS, View, sweep_stem
from frodolab.results.spelling import recorded_name
from frodolab.results.timings import described_states
from frodolab.terms import PRODUCTS, WHOLE

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def _in_order(frame: pd.DataFrame, record: dict[str, Any]) -> pd.DataFrame:
    """Samples are taken in a shuffled order. Tables and figures follow that of the run's plan."""

    def ranks(column: pd.Series) -> pd.Series:
        if column.name in ("n", "batch"):
            return column
        known = PRODUCTS | WHOLE if column.name == "operation" else (c[column.name] for c in record.get("cells", ()))
        return column.map({value: rank for rank, value in enumerate(dict.fromkeys([*known, *column.unique()]))})

    return frame.sort_values(["isa", "experiment", "source", "operation", "n", "batch"], key=ranks, kind="stable")


class Results:
    """`frame` has a row for each sample. `record` says what was measured, when, and on which machine.

    Ratios are to `baseline`: by default the run's own, else rwcf, else the strategy with the shortest name.
    """

    _states: dict[str, str] | None = None  # those that the whole run describes, if this is a selection of it

    def __init__(self, frame: pd.DataFrame, record: dict[str, Any]) -> None:
        self.frame, self.record = frame, record

    def select(self, **values: object) -> "Results":
        """The samples with these values in their columns, such as `n=640` or `source=["aes", "shake"]`."""
        frame = self.frame
        for column, wanted in values.items():
            if column not in frame:
                raise unknown("column", column, frame.columns)
            frame = frame[frame[column].isin(wanted if isinstance(wanted, list | tuple | set | range) else [wanted])]
        selection = Results(frame, self.record)
        selection._states = None if "core" in values else self._described_states()
        return selection

    def summary(self, baseline: str | None = None) -> pd.DataFrame:
        """Return the seconds of a call and the median ratio to the baseline, each with a 95% interval.

        The baseline's time is its median, and any other is that times its ratio. `core` is the state of the core that a
        row describes. `cycles` are "counted" or "estimated", by `cycles_from`. `chosen` is what `auto` took.
        """
        return analysis.summary(self._samples(), self._spelling(baseline))

    def crossovers(self, baseline: str | None = None) -> pd.DataFrame:
        """Return for each strategy the interval of batch sizes in which it overtakes the baseline.

        Without one, `crossover` says "none in range" if it ends behind, or that it ends ahead but within noise.
        """
        return analysis.crossovers(self._samples(), self._spelling(baseline))

    def winners(self, baseline: str | None = None) -> pd.DataFrame:
        """Return the fastest strategy for each instruction set, source of A, n and range of batches.

        `speedup` is the median over that range of the baseline's time divided by the winner's, with a 95% interval. A
        range goes on until its winner is 3% behind another, or clearly over 1%. A reproduction answers from Figure 2.
        """
        return winners.winners(self._samples(), self._spelling(baseline))

    def preparation(self, baseline: str | None = None) -> pd.DataFrame:
        """For each strategy with `prepare`: the `seconds` that this takes, which its other times leave out.

        `pays_from` is the batch from which it beats the baseline even if a key serves that one batch alone.
        """
        return analysis.preparation(self._samples(), self._spelling(baseline))

    def notes(self) -> list[str]:
        """Sentences on the machine during the run: whose the core was, whether it was busy, and what that changed."""
        return list(conditions.notes(self._samples()))

    def plot(self, baseline: str | None = None, *, kind: str = "batching") -> "Figure":
        """By default, time and ratio against batch size, with confidence bands and crossovers.

        "sizes" is the same against n, and takes its place if there is only one batch size. "winners" is a map over n
        and batch size, "limit" is speed against the core's limit, and "memory" is time against workspace.
        """
        from frodolab.results import explanations, plots

        kind, frame = choice("plot", kind, FIGURE_KINDS), self._samples()
        if kind in explanations.KINDS:
            return explanations.explanation(kind, frame, self._cpu)
        if kind == "sizes" or (frame["batch"].nunique() == 1 and frame["n"].nunique() > 1):
            return plots.sizes_figure(self.summary(baseline), self._cpu)
        return plots.batching_figure(self.summary(baseline), self.crossovers(baseline), self._cpu)

    def save(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Write the samples and the record to a folder that `frodolab.load` reopens."""
        place = folder.claim(path, (), overwrite, "Choose another folder, or pass overwrite=True.")
        with folder.locked(place):
            folder.write(place, self.frame, self.record, overwrite)

    def _publish(self, out: Path, baseline: str | None = None, overwrite: bool = False) -> list[Path]:
        """Draw these results into the folder that holds their samples."""
        return folder.publish(out, self._drawn(baseline), overwrite)

    def _drawn(self, baseline: str | None = None) -> dict[str, bytes]:
        """Return the figures of each view of the samples, by the names of their files."""
        from frodolab.report import style
        from frodolab.results import explanations

        files: dict[str, bytes] = {}
        for view, part in analysis.groups(self._samples(), analysis.VIEW):
            kinds = ["batching", *(kind for kind in explanations.KINDS if explanations.can_draw(kind, part))]
            kinds += ["sizes"] if part["n"].nunique() > 3 and part["batch"].nunique() > 1 else []
            selection = self.select(**view)
            for kind in kinds:
                figure = selection.plot(baseline, kind=kind)
                files |= style.files_of(figure, sweep_stem(View(**view), kind), FOR_A_PAPER)
        return files

    @property
    def _cpu(self) -> str:
        machine = self.record.get("machine", {})
        return f"{machine['cpu']} ({machine.get('microarchitecture')})" if "cpu" in machine else "an unrecorded machine"

    def _whole_frame(self) -> pd.DataFrame:
        """With the columns that an earlier release, or a user's own frame, did not have."""
        return self.frame.assign(**{name: value for name, value in samples.OPTIONAL.items() if name not in self.frame})

    def _described_states(self) -> dict[str, str]:
        return self._states or described_states(self._whole_frame())

    def _samples(self) -> pd.DataFrame:
        """For analysis: with the `cycles` of a call, and the state of the core that results have `described`."""
        if self.frame.empty:
            raise InputError("There are no samples: the run has finished no measurement, or the selection is empty.")
        frame = _in_order(self._whole_frame(), self.record)
        estimated = frame["seconds"] * frame["clock"] * 1e6
        cycles = (frame["counted_cycles"] / frame["calls"]).where(frame["counted_cycles"] > 0, estimated)
        return frame.assign(cycles=cycles, described=frame["isa"].map(self._described_states()))

    def _spelling(self, baseline: str | None) -> str | None:
        names = self.frame["strategy"].unique()
        if baseline is None:
            return self.record["baseline"] if self.record.get("baseline") in set(names) else None
        return recorded_name(baseline, names, self.record)

    def __repr__(self) -> str:
        names = ", ".join(analysis.strategies_of(self.frame))
        return f"<Results: {len(self.frame):,} samples of {names or 'nothing'} on {self._cpu}>"
