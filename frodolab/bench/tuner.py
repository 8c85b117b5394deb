"""Search the built-in strategies and their options for the fastest on this CPU."""

import itertools
import time
from collections.abc import Iterable, Sequence

import pandas as pd

from frodolab.bench.cells import measure
from frodolab.bench.progress import track
from frodolab.bench.sweeps import BATCHES, grid
from frodolab.errors import InputError
from frodolab.params import NBAR, SIZES
from frodolab.results import analysis, samples
from frodolab.results.cells import Cell, Contender
from frodolab.results.statistics import MIN_ROUNDS
from frodolab.strategies import tuning

_FINALISTS = 3
_CLOSE = 1.15  # a strategy this far behind after a few rounds is out


def candidates(operation: str, source: str, batch: int) -> list[str]:
    """Those that can win: recursion needs rows to halve, and the others only lose more as the batch grows."""
    few = ["rwcf", "rwcf(panel=4)", "rwcf(panel=16)"] if operation == "sa" else ["rwcf"]
    few += ["columns", "transpose"] if operation == "sa" and source in ("stored", "aes") else []
    many = ["fused-strassen", "winograd", *(f"{kind}(leaf=tiled)" for kind in ("strassen", "strassen-winograd"))]
    many += ["strassen(levels=2, leaf=tiled)", "strassen(leaf=fused-strassen)"] if batch >= 32 else []
    return ["tiled", *(few if batch <= 8 else []), *(many if batch >= 4 else [])]


def _ratios(cell: Cell, strategies: Sequence[str], rounds: int) -> "pd.Series[float]":
    """Each strategy's median ratio to the first, lowest first."""
    contenders = tuple(Contender(cell.contenders[0].operation, strategy) for strategy in strategies)
    frame = samples.to_frame(measure(cell._replace(contenders=contenders, rounds=rounds)))
    return analysis.summary(frame, strategies[0]).set_index("strategy")["ratio"].sort_values()


def _winner(cell: Cell) -> tuple[str, float]:
    """A short race of all, and a longer one of those that were close. Returns the winner and its ratio to `tiled`."""
    ratios = _ratios(cell, candidates(cell.contenders[0].operation, cell.source, cell.batch), rounds=3)
    if len(close := ratios[ratios <= _CLOSE * ratios.iloc[0]].index[:_FINALISTS]) > 1:
        ratios = _ratios(cell, list(dict.fromkeys(["tiled", *close])), cell.rounds)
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
    cells = grid((Contender("sa", "tiled"),), n, batches, source, isa, rounds)
    keygen = [cell._replace(contenders=(Contender("as", "tiled"),)) for cell in cells if cell.batch == 1]
    ends = min(cell.batch for cell in cells), max(cell.batch for cell in cells)
    cells = sorted(cells, key=lambda cell: (cell.batch not in ends, cell.batch)) + keygen
    rows = []
    for cell in itertools.takewhile(lambda _: time.monotonic() < deadline, track(cells) if progress else cells):
        strategy, ratio = _winner(cell)
        winner = tuning.Winner(cell.isa, cell.contenders[0].operation, cell.source, cell.n, NBAR * cell.batch, strategy)
        tuning.store([winner])  # at once, so that Ctrl-C loses none
        rows.append({**winner._asdict(), "ratio_to_tiled": ratio})
    frame = pd.DataFrame(rows, columns=[*tuning.Winner._fields, "ratio_to_tiled"])
    frame.attrs["problems"] = len(cells)
    return frame.sort_values(list(tuning.Winner._fields), ignore_index=True)
