"""Saved runs side by side."""

import os
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from frodolab.errors import InputError
from frodolab.results import folder
from frodolab.results.run import Results
from frodolab.results.statistics import Estimate
from frodolab.results.timings import UNKNOWN

_PLACE = ["experiment", "operation", "source", "n", "batch", "strategy"]


def _notes(runs: dict[str, Results], frame: pd.DataFrame) -> list[str]:
    def differing(what: str, values: Iterable[object], consequence: str = "") -> list[str]:
        named = dict(zip(runs, map(str, values), strict=True))
        listed = "; ".join(f"{run}: {value}" for run, value in named.items())
        return [f"Different {what} ({listed}).{consequence}"] if len(set(named.values())) > 1 else []

    def each(column: str) -> list[str]:
        return [", ".join(frame[frame["run"] == run][column].unique()) for run in runs]

    versions = [results.record.get("machine", {}).get("versions", {}) for results in runs.values()]
    notes = differing("machines", (results._cpu for results in runs.values()), " Compare the ratios, not the times.")
    notes += differing("instruction sets", each("isa")) + differing("baselines", each("baseline"))
    for package in ("frodolab", "numba") if all(versions) else ():
        notes += differing(f"versions of {package}", (found.get(package) for found in versions))
    states = [frame[frame["run"] == run]["core"].mode()[0] for run in runs]
    if UNKNOWN not in states:
        notes += differing("states of the core", states, " Other strategies win on a shared one.")
    if len(runs) > 1 and frame.groupby(_PLACE)["run"].nunique().max() < 2:
        notes.append("These runs have no measurement in common.")
    return notes


def compare(*runs: Results | str | os.PathLike[str], baseline: str | None = None) -> pd.DataFrame:
    """The summaries of several runs in one frame, with the columns `run` and `cpu` added.

    Each ratio is to the baseline within its own run, so ratios compare across machines. `frame.attrs["notes"]` lists
    what differs between the runs.
    """
    if not runs:
        raise InputError("Name at least one run to compare.")
    loaded: dict[str, Results] = {}
    for number, run in enumerate(runs, 1):
        name = f"run {number}" if isinstance(run, Results) else os.fspath(run)
        results = run if isinstance(run, Results) else Results(*folder.read(Path(run)))
        loaded[f"{name} ({number})" if name in loaded else name] = results
    summaries = [results.summary(baseline).assign(run=name, cpu=results._cpu) for name, results in loaded.items()]
    frame = pd.concat(summaries, ignore_index=True)
    frame.attrs["notes"] = _notes(loaded, frame)
    return frame


def side_by_side(frame: pd.DataFrame) -> pd.DataFrame:
    """For reading: a column of times and one of ratios for each run and instruction set."""
    rows: dict[tuple[object, ...], dict[str, object]] = {}
    for point in frame.to_dict("records"):
        row = rows.setdefault(tuple(point[key] for key in _PLACE), {key: point[key] for key in _PLACE})
        column = f"{point['run']}, {point['isa']}"
        row[f"{column}\nmeasured µs"] = (
            f"{Estimate(*(1e6 * point[f'seconds{end}'] for end in ('', '_low', '_high'))):,.1f}"
        )
        ratio = Estimate(point["ratio"], point["ratio_low"], point["ratio_high"])
        row[f"{column}\nratio"] = (
            "baseline" if point["strategy"] == point["baseline"] else f"{ratio}" if ratio.value > 0 else ""
        )
    table = pd.DataFrame(list(rows.values())).sort_values(_PLACE[:-1], kind="stable").fillna("")
    return table.drop(columns="experiment") if table["experiment"].nunique() == 1 else table
