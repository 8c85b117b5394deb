"""Search the built-in strategies and their options for the fastest on this CPU."""

import itertools
import time
from collections.abc import Iterable, Iterator, Sequence

import pandas as pd

from frodolab.bench.campaign import Campaign, Effort
from frodolab.bench.entries import checked_field, problem_at
from frodolab.bench.progress import Progress
from frodolab.bench.sweeps import BATCHES, grid
from frodolab.bench.timer import Entry, Field
from frodolab.errors import InputError
from frodolab.params import NBAR, SIZES
from frodolab.results import samples
from frodolab.results.cells import Cell, Contender, Place
from frodolab.strategies import catalogue, tuning
from frodolab.strategies.registry import named

_BASELINE = str(catalogue.ALL_ROUNDER)
_AT_ONCE = 18  # problems that share their rounds and their processes
_HEAT_ROUNDS, _FINAL_ROUNDS, _FINAL_PROCESSES = 3, 15, 3
_FINALISTS = 3
_CLOSE = 1.15  # a strategy this far behind after a few rounds is out


def _ratios(cells: Sequence[Cell], field: Field, processes: int) -> list["pd.Series[float]"]:
    """For each cell, each strategy's ratio to the baseline, lowest first."""
    summary = Campaign(cells, field, Progress(shown=False)).measure(Effort(processes)).summary(_BASELINE)
    by_cell = summary.set_index("strategy").groupby(samples.CELL)["ratio"]
    return [by_cell.get_group(cell.key).sort_values() for cell in cells]


def _with_candidates(cell: Cell) -> Cell:
    operation = cell.contenders[0].operation
    offered = [catalogue.ALL_ROUNDER, *catalogue.worth_trying(problem_at(cell.place, operation))]
    contenders = tuple(dict.fromkeys(Contender(operation, named(each)) for each in offered))
    return cell._replace(experiment=operation, contenders=contenders)


def _finalists(cell: Cell, ratios: "pd.Series[float]") -> Cell:
    close = [_BASELINE, *ratios[ratios <= _CLOSE * ratios.iloc[0]].index[:_FINALISTS]]
    return cell._replace(
        rounds=_FINAL_ROUNDS, contenders=tuple(who for who in cell.contenders if who.strategy in close)
    )


def _winners(problems: Iterable[Cell]) -> Iterator[tuple[tuning.Winner, float]]:
    """A short race of all, and a longer one of those that were close. Yields each winner and its ratio."""
    heats: list[Cell] = []
    field: dict[Place, dict[Contender, Entry]] = {}
    for cell in map(_with_candidates, problems):
        heats.append(cell._replace(rounds=_HEAT_ROUNDS))
        field.setdefault(cell.place, {}).update(checked_field([cell], Progress(shown=False))[cell.place])
    if not heats:
        return
    finals = list(map(_finalists, heats, _ratios(heats, field, processes=1)))
    for cell, ratios in zip(finals, _ratios(finals, field, _FINAL_PROCESSES), strict=True):
        strategy = str(ratios.index[0])
        yield tuning.Winner(cell.isa, cell.experiment, cell.source, cell.n, NBAR * cell.batch, strategy), ratios.iloc[0]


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
    deadline = time.monotonic() + seconds
    cells = grid((Contender("sa", _BASELINE),), n, batches, source, isa, _FINAL_ROUNDS)
    keygen = [cell._replace(contenders=(Contender("as", _BASELINE),)) for cell in cells if cell.batch == 1]
    ends = min(cell.batch for cell in cells), max(cell.batch for cell in cells)
    cells = sorted(cells, key=lambda cell: (cell.batch not in ends, cell.batch)) + keygen
    rows = []
    with Progress(progress).task("Tuning", len(cells)) as advance:
        for start in range(0, len(cells), _AT_ONCE):
            problems = itertools.takewhile(lambda _: time.monotonic() < deadline, cells[start : start + _AT_ONCE])
            for winner, ratio in _winners(problems):
                tuning.store(winner)  # at once, so that Ctrl-C loses none
                rows.append({**winner._asdict(), "ratio_to_tiled": float(ratio)})
                advance(1)
    frame = pd.DataFrame(rows, columns=[*tuning.Winner._fields, "ratio_to_tiled"])
    frame.attrs["problems"] = len(cells)
    return frame.sort_values(list(tuning.Winner._fields), ignore_index=True)
