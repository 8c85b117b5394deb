"""Measure a list of cells, keeping each on disk as soon as it is finished."""

import contextlib
import datetime
import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path

from frodolab.bench import machine
from frodolab.bench.cells import measure, validate
from frodolab.bench.progress import track
from frodolab.errors import InputError
from frodolab.report.folder import claim
from frodolab.results import folder, samples, spelling
from frodolab.results.cells import Cell, Row
from frodolab.results.record import cells_of, read_record, write_record
from frodolab.results.run import Results
from frodolab.strategies import registry

Place = str | os.PathLike[str]


def run(kind: str, cells: Sequence[Cell], out: Place | None, overwrite: bool, progress: bool) -> Results:
    """Start a run. Without `out` it stays in memory."""
    _validate(cells)
    record = {
        "kind": kind,
        "started": datetime.datetime.now(datetime.UTC).isoformat(timespec="seconds"),
        "finished": False,
        "machine": machine.info(),
        "defaults": spelling.to_record(registry.kinds()),
        "cells": [{**cell._asdict(), "contenders": [list(map(str, who)) for who in cell.contenders]} for cell in cells],
    }
    if out is None:
        rows: list[Row] = []
        _measure(cells, rows.extend, progress)
        return Results(samples.to_frame(rows), {**record, "finished": True})
    path = claim(out, overwrite, "Resume that run (--resume), replace it (--overwrite), or choose another folder.")
    with folder.locked(path):
        folder.write(path, samples.to_frame([]), record)
        return _continue(path, cells, progress)


def resume(kind: str, out: Place | None, progress: bool, expected: Sequence[Cell] | None = None) -> Results:
    """Go on with the run in `out`. If cells are `expected`, they must be that run's."""
    if out is None or not (Path(out) / folder.RECORD).is_file():
        raise InputError(f"There is no run to resume in {out}." if out else "Say which folder to resume with `out`.")
    path = Path(out)
    record = read_record(path / folder.RECORD)
    if record["kind"] != kind:
        raise InputError(f"{path} holds a run of `{record['kind']}`, not of `{kind}`.")
    if expected and list(expected) != cells_of(record):
        raise InputError(f"{path} was started with other settings. Repeat those, or give no strategies.")
    if record["finished"]:
        return Results(*folder.read(path))
    if changed := [
        key for key, value in machine.info().items() if key != "cores" and record["machine"].get(key) != value
    ]:
        raise InputError(
            f"{path} was started with another {' and '.join(changed)}. One run must come from one machine."
        )
    cells = expected or _trusted(cells_of(record))
    _validate(cells)
    with folder.locked(path):
        return _continue(path, cells, progress)


def _validate(cells: Sequence[Cell]) -> None:
    """The largest batch of each kind speaks for the others."""
    by_batch = sorted(cells, key=lambda cell: cell.batch)
    for cell in {(cell.source, cell.isa, cell.n, cell.contenders): cell for cell in by_batch}.values():
        validate(cell)


def _trusted(cells: list[Cell]) -> list[Cell]:
    """A record is data, so it must not be able to name a file to run."""
    for name in {who.strategy for cell in cells for who in cell.contenders}:
        if not re.fullmatch(r"[\w(),= -]+", name):
            raise InputError(
                f"This run loads {name} from a file. To resume it, repeat its whole command with --resume."
            )
    return cells


def _continue(path: Path, cells: Sequence[Cell], progress: bool) -> Results:
    frame, record = folder.read(path)
    folder.write(path, frame, record)  # without whatever a kill cut short
    done = set(frame[samples.CELL].itertuples(index=False, name=None))
    with folder.appending(path) as append:
        _measure([cell for cell in cells if cell.key not in done], append, progress)
    write_record(path / folder.RECORD, {**record, "finished": True})
    return Results(*folder.read(path))


def _measure(cells: Sequence[Cell], keep: Callable[[list[Row]], None], progress: bool) -> None:
    with contextlib.closing(track(cells) if progress else (cell for cell in cells)) as queue:
        for cell in queue:
            keep(measure(cell))
