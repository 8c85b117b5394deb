"""What a run's contenders are made from. One curve must come from one version of each."""

import hashlib
from collections.abc import Iterable, Mapping
from pathlib import Path

from frodolab.errors import InputError
from frodolab.simd.fingerprint import fingerprint
from frodolab.strategies.base import Strategy
from frodolab.strategies.own.python import Custom


def _digest(path: Path) -> str:
    try:
        return hashlib.sha256(path.read_bytes()).hexdigest()
    except OSError:
        return "unreadable"


def digests(strategies: Iterable[Strategy], libraries: Iterable[str] = ()) -> dict[str, str]:
    """By name: those of the files that are read, and of the code of each function that has no file."""
    found = {library: _digest(Path(library)) for library in libraries}
    for strategy in strategies:
        found |= {str(path): _digest(path) for part in strategy.parts() for path in part.files()}
        for own in strategy.parts():
            if isinstance(own, Custom) and not own.file:
                functions = (getattr(each, "py_func", each) for each in (own.function, own.prepare))
                codes = [getattr(each, "__code__", None) for each in functions]
                found[f"The function {own.label}"] = fingerprint(codes)
    return found


def require_unchanged(then: Mapping[str, str], now: Mapping[str, str]) -> None:
    """A file may have moved with its run, so it is its content that must still be there."""
    if changed := [name for name, digest in then.items() if digest not in now.values()]:
        raise InputError(
            f"{changed[0]} has changed since this run began, and one curve must come from one version. "
            "Undo the change, or start a new run."
        )
