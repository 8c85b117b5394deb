"""Measure chosen strategies over sizes and batches."""

import itertools
from collections.abc import Iterable
from typing import Any

from frodolab.bench import runner
from frodolab.bench.engine.campaign import Effort, checked_budget
from frodolab.check.checker import screen
from frodolab.errors import InputError, choice, integer
from frodolab.matrix.public import MAX_N
from frodolab.params import SIZES
from frodolab.results.cells import Cell, Contender
from frodolab.results.run import Results
from frodolab.results.statistics import MIN_ROUNDS, MOST_ROUNDS
from frodolab.simd.isa import resolve
from frodolab.strategies.base import Strategy
from frodolab.strategies.registry import all_named, named
from frodolab.terms import PRODUCTS, SOURCES, WHOLE

BATCHES = (1, 2, 4, 8, 16, 32, 64, 128)
ROUNDS = 15
_MOST_VALUES = 10_000
_MOST_CELLS = 50_000


def several(name: str, value: Any) -> list[Any]:
    """One value or many, as a list."""
    many = isinstance(value, Iterable) and not isinstance(value, str | bytes)
    values = list(itertools.islice(value, _MOST_VALUES + 1)) if many else [value]
    if not 0 < len(values) <= _MOST_VALUES:
        raise InputError(f"{name} needs from 1 to {_MOST_VALUES:,} values, got {'more' if values else 'none'}.")
    return values


def grid(contenders: tuple[Contender, ...], n: Any, batches: Any, source: Any, isa: str, rounds: int) -> list[Cell]:
    isa, rounds = resolve(isa).name, integer("rounds", rounds, MIN_ROUNDS, MOST_ROUNDS)
    sources = list(dict.fromkeys(choice("source", kind, SOURCES) for kind in several("source", source)))
    sizes = sorted({integer("n", size, 1, MAX_N) for size in several("n", n)})
    batches = sorted({integer("A batch size", batch, 1) for batch in several("batches", batches)})
    if (count := len(sources) * len(sizes) * len(batches)) > _MOST_CELLS:
        raise InputError(
            f"These sources, sizes and batches make {count:,} cells. At most {_MOST_CELLS:,} are measured."
        )
    return [
        Cell("sweep", kind, isa, size, batch, rounds, contenders)
        for kind, size, batch in itertools.product(sources, sizes, batches)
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
    out: runner.Out | None = None,
    resume: bool = False,
    overwrite: bool = False,
    progress: bool = True,
    budget: float = 0,
    baseline: str | Strategy | None = None,
) -> Results:
    """Check and then time the strategies, on one thread, for each n, batch size and source of A.

    A list of values for an option, as in "rwcf(panel=[4, 8])", makes a grid. `source` is "stored", "aes" or "shake".
    `operation` is "sa" for S'A + E', "as" for AS + E, or a whole "keygen", "encaps" or "decaps"; with a key for each
    operation, "keygen_batch", "encaps_each" or "decaps_each".

    With `out`, every finished round is kept in that folder, and the same call with `resume=True` goes on after an
    interruption. For up to `budget` seconds, rounds are added while intervals are wide. `baseline` is what the ratios
    refer to by default.
    """
    operation = choice("operation", operation, PRODUCTS | WHOLE)
    names = all_named(several("strategies", strategies))
    cells = grid(tuple(Contender(operation, name) for name in names), n, batches, source, isa, rounds)
    recorded = "" if baseline is None else str(choice("baseline", named(baseline), names))
    for name in names:
        screen(name.strategy, resolve(isa))
    job, effort = runner.Job("sweep", cells), Effort(budget=checked_budget(budget))
    if resume:
        return runner.resume(job, out, progress)
    return runner.run(job, effort, out, overwrite, progress, baseline=lambda: recorded)
