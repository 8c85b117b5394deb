"""The winners that `frodolab tune` found, by CPU."""

import functools
import json
import math
import os
import warnings
from pathlib import Path
from typing import Any, NamedTuple

from frodolab.errors import InputError
from frodolab.simd.isa import cpu_name, microarchitecture
from frodolab.strategies import base
from frodolab.text import read_text, replacing

FORMAT, VERSION = "frodolab-tuning", 1
_NEAR = 1.25  # a winner speaks for sizes of A within this factor


class Winner(NamedTuple):
    isa: str
    operation: str
    source: str
    n: int
    rows: int
    strategy: str


def path() -> Path:
    if chosen := os.environ.get("FRODOLAB_TUNING"):
        return Path(chosen)
    return Path(os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")) / "frodolab" / "tuning.json"


def this_cpu() -> str:
    return f"{cpu_name()} ({microarchitecture()})"


def _winner(entry: Any) -> Winner:
    from frodolab.strategies.registry import parse_built_in

    winner = Winner(**entry)
    if [type(value) for value in winner] != [str, str, str, int, int, str] or min(winner.n, winner.rows) < 1:
        raise ValueError(f"bad entry {entry}")
    parse_built_in(winner.strategy)
    return winner


def _read(file: Path) -> dict[str, list[Winner]]:
    try:
        document = json.loads(read_text(file))
        if (document["format"], document["version"]) != (FORMAT, VERSION):
            raise ValueError(f"it is not version {VERSION} of {FORMAT}")
        return {cpu: list(map(_winner, entries)) for cpu, entries in document["cpus"].items()}
    except (OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise InputError(f"The tuning file {file} is damaged or of another format ({error}).") from None


@functools.cache
def _winners(file: Path) -> list[Winner]:
    if not os.path.exists(file):
        return []
    try:
        return _read(file)[this_cpu()]
    except InputError as error:
        problem = str(error)
    except KeyError:
        problem = f"The tuning file {file} was made on another CPU."
    warnings.warn(f"{problem} It is ignored; run `frodolab tune`.", stacklevel=1)
    return []


base.on_change(_winners.cache_clear)


def winner_for(isa: str, operation: str, source: str, n: int, rows: int) -> str | None:
    """The strategy that won nearest to this problem, if one did within a factor of two in the rows."""

    def distance(winner: Winner) -> tuple[float, float]:
        return abs(math.log(winner.n / n, _NEAR)), abs(math.log2(winner.rows / max(rows, 1)))

    near = [w for w in _winners(path()) if w[:3] == (isa, operation, source) and max(distance(w)) <= 1]
    return min(near, key=distance).strategy if near else None


def store(winners: list[Winner]) -> None:
    """Add to the file. Other problems and other CPUs keep their winners, and an unreadable file is set aside."""
    file = path()
    file.parent.mkdir(parents=True, exist_ok=True)
    try:
        cpus = _read(file) if file.exists() else {}
    except InputError as error:
        if not file.is_file():
            raise
        aside = next(name for i in range(1, 10**6) if not (name := file.with_name(f"{file.name}.old{i}")).exists())
        warnings.warn(f"{error} It is kept as {file.rename(aside)}.", stacklevel=1)
        cpus = {}
    cpus[this_cpu()] = sorted({w[:5]: w for w in (*cpus.get(this_cpu(), []), *winners)}.values())
    entries = {cpu: [winner._asdict() for winner in kept] for cpu, kept in cpus.items()}
    with replacing(file) as stream:
        stream.write(json.dumps({"format": FORMAT, "version": VERSION, "cpus": entries}, indent=1).encode())
    base.changed()
