"""Search the built-in strategies and their options for the fastest on this CPU."""

import itertools
import time
from collections.abc import Iterable, Sequence

import pandas as pd

from frodolab.bench.cells import measure, problem_in
from frodolab.bench.progress import track
from frodolab.bench.sweeps import BATCHES, grid
from frodolab.errors import InputError
from frodolab.params import NBAR, SIZES
from frodolab.results import analysis, samples
from frodolab.results.cells import Cell, Contender
from frodolab.results.statistics import MIN_ROUNDS
from frodolab.strategies import catalogue, tuning
from frodolab.strategies.registry import named

_BASELINE = str(catalogue.ALL_ROUNDER)
_FINALISTS = 3
_CLOSE = 1.15  # a strategy this far behind after a few rounds is out


def _ratios(cell: Cell, strategies: Sequence[str], rounds: int) -> "pd.Series[float]":
    """Each strategy's median ratio to the first, lowest first."""
    contenders = tuple(Contender(cell.contenders[0].operation, name) for name in dict.fromkeys(strategies))
    frame = samples.to_frame(measure(cell._replace(contenders=contenders, rounds=rounds)))
    return analysis.summary(frame, strategies[0]).set_index("strategy")["ratio"].sort_values()


def _winner(cell: Cell) -> tuple[str, float]:
    """A short race of all, and a longer one of those that were close. Returns the winner and its ratio to `tiled`."""
    offered = catalogue.worth_trying(problem_in(cell, cell.contenders[0].operation))
    ratios = _ratios(cell, [_BASELINE, *map(named, offered)], rounds=3)
    if len(close := ratios[ratios <= _CLOSE * ratios.iloc[0]].index[:_FINALISTS]) > 1:
        ratios = _ratios(cell, [_BASELINE, *close], cell.rounds)
    return str(ratios.index[0]), float(ratios.iloc[0])


def tune(
    seconds: float = 120,
    *,
    n: int | Iterable[int] = SIZES,
    batches: int | Iterable[int] = BATCHES,
    source: str | Iterable[str] = ("stored", "aes", "shake"),
    isa: str = "auto",
    progress: bool = True,
) -> pd.DataFrame:
    """Find the fastest strategy for each problem, and store the winners for `auto` to use on this CPU.

    No new problem is started after `seconds`. The most common come first, so a short budget still covers those.
    """
    if not isinstance(seconds, int | float) or not seconds > 0:
        raise InputError(f"seconds must be a positive number, got {seconds!r}.")
    deadline, rounds = time.monotonic() + seconds, 2 * MIN_ROUNDS + 3
    cells = grid((Contender("sa", _BASELINE),), n, batches, source, isa, rounds)
    keygen = [cell._replace(contenders=(Contender("as", _BASELINE),)) for cell in cells if cell.batch == 1]
    ends = min(cell.batch for cell in cells), max(cell.batch for cell in cells)
    cells = sorted(cells, key=lambda cell: (cell.batch not in ends, cell.batch)) + keygen
    rows = []
    for cell in itertools.takewhile(lambda _: time.monotonic() < deadline, track(cells) if progress else cells):
        strategy, ratio = _winner(cell)
        winner = tuning.Winner(cell.isa, cell.contenders[0].operation, cell.source, cell.n, NBAR * cell.batch, strategy)
        tuning.store(winner)  # at once, so that Ctrl-C loses none
        rows.append({**winner._asdict(), "ratio_to_tiled": ratio})
    frame = pd.DataFrame(rows, columns=[*tuning.Winner._fields, "ratio_to_tiled"])
    frame.attrs["problems"] = len(cells)
    return frame.sort_values(list(tuning.Winner._fields), ignore_index=True)
