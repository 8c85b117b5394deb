"""Measure chosen strategies over sizes and batches."""

import itertools
from collections.abc import Iterable
from typing import Any

from frodolab.bench import runner
from frodolab.check.checker import screen
from frodolab.errors import InputError, choice, integer
from frodolab.matrix.public import MAX_N
from frodolab.params import SIZES
from frodolab.results.cells import Cell, Contender
from frodolab.results.run import Results
from frodolab.results.statistics import MIN_ROUNDS, MOST_ROUNDS
from frodolab.simd.isa import resolve
from frodolab.strategies.base import Strategy
from frodolab.strategies.registry import named
from frodolab.terms import OPERATIONS, PRODUCTS, SOURCES

BATCHES = (1, 2, 4, 8, 16, 32, 64, 128)
ROUNDS = 15
_MOST_VALUES = 10_000


def _several(name: str, value: Any) -> list[Any]:
    """One value or many, as a list."""
    many = isinstance(value, Iterable) and not isinstance(value, str | bytes)
    values = list(itertools.islice(value, _MOST_VALUES + 1)) if many else [value]
    if not 0 < len(values) <= _MOST_VALUES:
        raise InputError(f"{name} needs from 1 to {_MOST_VALUES:,} values, got {'more' if values else 'none'}.")
    return values


def grid(contenders: tuple[Contender, ...], n: Any, batches: Any, source: Any, isa: str, rounds: int) -> list[Cell]:
    return [
        Cell(
            "sweep",
            kind,
            resolve(isa).name,
            size,
            batch,
            integer("rounds", rounds, MIN_ROUNDS, MOST_ROUNDS),
            contenders,
        )
        for kind in dict.fromkeys(choice("source", kind, SOURCES) for kind in _several("source", source))
        for size in sorted({integer("n", size, 1, MAX_N) for size in _several("n", n)})
        for batch in sorted({integer("A batch size", batch, 1) for batch in _several("batches", batches)})
    ]


def sweep(
    strategies: str | Strategy | Iterable[str | Strategy],
    n: int | Iterable[int] = SIZES,
    batches: int | Iterable[int] = BATCHES,
    source: str | Iterable[str] = "stored",
    *,
    operation: str = "sa",
    isa: str = "auto",
    rounds: int = ROUNDS,
    out: runner.Place | None = None,
    resume: bool = False,
    overwrite: bool = False,
    progress: bool = True,
) -> Results:
    """Check and then time the strategies, on one thread, for each n, batch size and source of A.

    `source` is "stored", "aes" or "shake". `operation` is "sa" for S'A + E', "as" for AS + E, or a whole "keygen",
    "encaps" or "decaps". With `out`, every finished measurement is kept in that folder, and the same call with
    `resume=True` goes on after an interruption.
    """
    operation = choice("operation", operation, PRODUCTS | OPERATIONS)
    names = [named(spec) for spec in _several("strategies", strategies)]
    if len(set(names)) < len({(name, name.strategy) for name in names}):
        raise InputError("Two different strategies have the same name. Tell them apart with @strategy(name=...).")
    cells = grid(tuple(dict.fromkeys(Contender(operation, name) for name in names)), n, batches, source, isa, rounds)
    for name in names:
        screen(name.strategy)
    if resume:
        return runner.resume("sweep", out, progress, cells)
    return runner.run("sweep", cells, out, overwrite, progress)
