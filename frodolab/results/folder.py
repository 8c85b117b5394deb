"""A run on disk: `run.json` says what is measured and where, and `samples.csv` grows by a round at a time."""

import contextlib
import os
import re
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

import pandas as pd

from frodolab.errors import InputError
from frodolab.results import analysis, samples
from frodolab.results.cells import Row
from frodolab.results.record import Record, cells_of, read_record, write_record
from frodolab.support.files import replacing
from frodolab.support.text import read_text

RECORD, SAMPLES = "run.json", "samples.csv"
FIGURE_KINDS = ("batching", "sizes", "winners", "limit", "memory")
REPORT_FILES = ("report.html", "table2.tex", "method.txt")  # of a reproduction


def read(path: Path) -> tuple[pd.DataFrame, Record]:
    """Open a run's folder or either of its files. Samples without a record beside them get an empty one."""
    if not path.exists():
        raise InputError(f"{path} does not exist.")
    table = path / SAMPLES if path.is_dir() else path.with_name(SAMPLES) if path.name == RECORD else path
    if not table.is_file():
        raise InputError(f"{table.parent} holds no results: it has no {SAMPLES}.")
    record = read_record(table.with_name(RECORD)) if table.name == SAMPLES and table.with_name(RECORD).exists() else {}
    text = read_text(table)
    if record.get("finished", True):
        return samples.decode(text, str(table)), record
    # A kill can cut the last write anywhere, so keep only whole lines, and whole rounds of a cell.
    frame = samples.decode(text[: max(text.rfind("\n"), text.rfind("\r")) + 1], str(table))
    sizes = {cell.key: len(cell.contenders) for cell in cells_of(record)}
    planned = {cell.key: cell.rounds for cell in cells_of(record)}
    keys = list(frame[samples.CELL].itertuples(index=False, name=None))
    counts = frame.groupby([*samples.CELL, "round"])["round"].transform("size")
    # An added round may have only the contenders that the cell shares with another experiment.
    is_whole = (counts >= [sizes.get(key, 0) for key in keys]) | (frame["round"] >= [planned.get(k, 0) for k in keys])
    return frame[is_whole].reset_index(drop=True), record


def clear_figures(folder: Path) -> None:
    """Delete what was drawn of the run in this folder, before another takes its place. Other files stay."""
    try:
        frame, record = read(folder)
    except InputError:
        return
    words = {
        *FIGURE_KINDS,
        "ours",
        *(w for name in frame[analysis.VIEW].to_numpy().flat for w in re.split(r"\W", name)),
    }
    reports = REPORT_FILES if record.get("kind") == "reproduce" else ()
    for path in folder.iterdir():
        parts = path.stem.split("-")
        if path.name in reports or (path.suffix in (".png", ".svg", ".pdf") and len(parts) > 1 and words >= set(parts)):
            path.unlink()


def write(folder: Path, frame: pd.DataFrame, record: Record) -> None:
    with replacing(folder / SAMPLES) as file:
        file.write(samples.header() + samples.encode(frame.to_dict("records")))
    if record:
        write_record(folder / RECORD, record)
    else:
        (folder / RECORD).unlink(missing_ok=True)


@contextlib.contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Keep a second process from measuring into the same folder."""
    if sys.platform == "win32":
        yield
        return
    import fcntl

    handle = os.open(folder, os.O_RDONLY)
    try:
        try:
            fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(f"Another run is writing to {folder}.") from None
        except OSError:
            pass  # some network file systems have no locks
        yield
    finally:
        os.close(handle)


@contextlib.contextmanager
def appending(folder: Path) -> Iterator[Callable[[list[Row]], None]]:
    """Yield a function that puts a finished round safely on disk."""
    with (folder / SAMPLES).open("ab") as file:

        def append(rows: list[Row]) -> None:
            file.write(samples.encode(rows))
            file.flush()
            os.fsync(file.fileno())

        yield append
