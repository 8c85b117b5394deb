"""Search the strategies and their options for the fastest on this CPU."""

import contextlib
import functools
import itertools
import time
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

import pandas as pd

from frodolab.bench.engine.campaign import Campaign, Effort
from frodolab.bench.engine.entries import checked_field, problem_at
from frodolab.bench.engine.progress import Progress
from frodolab.bench.engine.timer import Entry, Field
from frodolab.bench.sweeps import BATCHES, grid, several
from frodolab.check.checker import screen
from frodolab.errors import CheckError, InputError, UnsupportedError
from frodolab.params import NBAR, SIZES
from frodolab.results import samples
from frodolab.results.cells import Cell, Contender, Place
from frodolab.simd.isa import resolve
from frodolab.strategies import catalogue
from frodolab.strategies.auto import Auto, self_test, tuned_winners
from frodolab.strategies.base import Strategy
from frodolab.strategies.own.base import own_parts
from frodolab.strategies.registry import Named, all_named, named, parse

_BASELINE = str(catalogue.ALL_ROUNDER)
_AT_ONCE = 18  # problems that share their rounds and their processes
_HEAT_ROUNDS, _FINAL_ROUNDS, _FINAL_PROCESSES = 3, 15, 3
_FINALISTS = 3
_CLOSE = 1.15  # a strategy this far behind after a few rounds is out


class _UsersCandidates:
    """These are the strategies that the user gave. One that fails is reported and skipped, while any other is left."""

    def __init__(self, names: Iterable[Named]) -> None:
        self.left = list(dict.fromkeys(names))
        self.skipped: dict[str, str] = {}  # the reason for each

    def admit(self, name: Named, test: Callable[[], object]) -> None:
        """Keep the strategy only if `test` raises no error."""
        try:
            test()
        except (CheckError, InputError) as error:
            if len(self.left) == 1:
                raise
            self.left.remove(name)
            self.skipped[str(name)] = str(error)
            warnings.warn(f"Skipping {name}. {error}", stacklevel=1)

    def without_skipped(self, cell: Cell) -> Cell:
        return cell._replace(contenders=tuple(who for who in cell.contenders if who.strategy not in self.skipped))


def _ratios(cells: Sequence[Cell], field: Field, processes: int) -> list["pd.Series[float]"]:
    """For each cell, each strategy's ratio to the baseline, lowest first."""
    summary = Campaign(cells, field, Progress(shown=False)).measure(Effort(processes)).summary(_BASELINE)
    by_cell = summary.set_index("strategy").groupby(samples.CELL)["ratio"]
    return [by_cell.get_group(cell.key).sort_values() for cell in cells]


def _with_candidates(cell: Cell, given: Sequence[Named]) -> Cell:
    operation = cell.contenders[0].operation
    problem = problem_at(cell.place, operation)
    vetted = (each for each in catalogue.worth_trying(problem) if self_test.passes(each, problem.isa))
    offered = map(named, [catalogue.ALL_ROUNDER, *vetted])
    serving = [name for name in given if _serves(name.strategy, cell)]
    contenders = tuple(dict.fromkeys(Contender(operation, name) for name in (*offered, *serving)))
    return cell._replace(experiment=operation, contenders=contenders)


def _serves(strategy: Strategy, cell: Cell) -> bool:
    problem = problem_at(cell.place, cell.contenders[0].operation, strategy)
    does_it_itself = all(problem.product in own.traits.products for own in own_parts(strategy))
    return does_it_itself and not strategy.refusal(problem)


def _can_be_stored(name: str) -> bool:
    """A tuning file is data, so it names only built-in strategies, and none that reads a file."""
    strategy = parse(name)
    return not own_parts(strategy) and not any(
        part.is_from_a_file or isinstance(part, Auto) for part in strategy.parts()
    )


def _closest(ratios: "pd.Series[float]") -> list[str]:
    return list(ratios[ratios <= _CLOSE * ratios.min()].index[:_FINALISTS])


def _finalists(cell: Cell, ratios: "pd.Series[float]", given: Sequence[str]) -> Cell:
    built_in = [who.strategy for who in cell.contenders if _can_be_stored(who.strategy)]
    close = [_BASELINE, *_closest(ratios[ratios.index.isin(built_in)]), *_closest(ratios[ratios.index.isin(given)])]
    return cell._replace(
        rounds=_FINAL_ROUNDS, contenders=tuple(who for who in cell.contenders if who.strategy in close)
    )


def _screen(name: Named, cells: Sequence[Cell], isa: str) -> None:
    """Raise an error unless the strategy serves one of the problems and passes the short checks."""
    if not any(_serves(name.strategy, cell) for cell in cells):
        reason = name.strategy.refusal(problem_at(cells[0].place, "sa", name.strategy))
        raise UnsupportedError(reason or f"{name} does none of these problems itself.")
    screen(name.strategy, resolve(isa))


def _checked_entries(cell: Cell, given: _UsersCandidates) -> Mapping[Contender, Entry]:
    """Check the contenders together, which is faster. If that fails, find those of the user's that are at fault."""

    def entries(contenders: tuple[Contender, ...]) -> Mapping[Contender, Entry]:
        return checked_field([cell._replace(contenders=contenders)], Progress(shown=False))[cell.place]

    with contextlib.suppress(CheckError, InputError):
        return entries(cell.contenders)
    for name in list(given.left):
        if alone := tuple(who for who in cell.contenders if who.strategy == name):
            given.admit(name, functools.partial(entries, alone))
    return entries(given.without_skipped(cell).contenders)


def _finals(problems: Iterable[Cell], given: _UsersCandidates) -> Iterator[tuple[Cell, "pd.Series[float]"]]:
    """A short race of all, and a longer one of those that were close."""
    heats: list[Cell] = []
    field: dict[Place, dict[Contender, Entry]] = {}
    for problem in problems:
        heats.append(cell := _with_candidates(problem, given.left)._replace(rounds=_HEAT_ROUNDS))
        field.setdefault(cell.place, {}).update(_checked_entries(cell, given))
    if heats:
        heats = list(map(given.without_skipped, heats))
        first_ratios = _ratios(heats, field, processes=1)
        finals = [_finalists(*heat, given.left) for heat in zip(heats, first_ratios, strict=True)]
        yield from zip(finals, _ratios(finals, field, _FINAL_PROCESSES), strict=True)


def _stored_outcome(cell: Cell, ratios: "pd.Series[float]", given: Sequence[str]) -> dict[str, object]:
    built_in = {str(who.strategy) for who in cell.contenders if _can_be_stored(who.strategy)}
    for_auto = next(name for name in ratios.index if name in built_in)
    winner = tuned_winners.Winner(cell.isa, cell.experiment, cell.source, cell.n, NBAR * cell.batch, str(for_auto))
    tuned_winners.store(winner)  # at once, so that Ctrl-C loses none
    row = {**winner._asdict(), "strategy": str(ratios.index[0]), "ratio_to_tiled": float(ratios.iloc[0])}
    yours = next((name for name in ratios.index if name in given), "")
    return row | {"yours": str(yours), "yours_to_tiled": ratios.get(yours, float("nan")), "for_auto": str(for_auto)}


def tune(
    seconds: float = 120,
    *,
    n: int | Iterable[int] = SIZES,
    batches: int | Iterable[int] = BATCHES,
    source: str | Iterable[str] = ("stored", "aes", "shake"),
    isa: str = "auto",
    progress: bool = True,
    strategies: str | Strategy | Iterable[str | Strategy] | None = None,
) -> pd.DataFrame:
    """Find the fastest strategy for each problem, and store the winners for `auto` to use on this CPU.

    No new problem is started after `seconds`. The most common come first, so a short budget still covers those.
    `strategies`, which may be grids, join the race. The best of them is the column `yours`. `auto` loads nobody's code,
    so what is stored `for_auto` is the best built-in strategy.

    One of `strategies` that does not compile, crashes or is wrong is skipped with a warning, and `attrs["skipped"]` of
    the result has the reason for each. If none is left, the last one's error is raised.
    """
    if not isinstance(seconds, int | float) or not seconds > 0:
        raise InputError(f"seconds must be a positive number, got {seconds!r}.")
    deadline = time.monotonic() + seconds
    cells = grid((Contender("sa", _BASELINE),), n, batches, source, isa, _FINAL_ROUNDS)
    keygen = [cell._replace(contenders=(Contender("as", _BASELINE),)) for cell in cells if cell.batch == 1]
    ends = min(cell.batch for cell in cells), max(cell.batch for cell in cells)
    cells = sorted(cells, key=lambda cell: (cell.batch not in ends, cell.batch)) + keygen
    given = _UsersCandidates([] if strategies is None else all_named(several("strategies", strategies)))
    for name in list(given.left):
        given.admit(name, functools.partial(_screen, name, cells, isa))
    rows = []
    with Progress(progress).task("Tuning", len(cells)) as advance:
        for start in range(0, len(cells), _AT_ONCE):
            problems = itertools.takewhile(lambda _: time.monotonic() < deadline, cells[start : start + _AT_ONCE])
            for cell, ratios in _finals(problems, given):
                rows.append(_stored_outcome(cell, ratios, given.left))
                advance(1)
    more = ["yours", "yours_to_tiled", "for_auto"] if given.left else []
    frame = pd.DataFrame(rows, columns=[*tuned_winners.Winner._fields, "ratio_to_tiled", *more])
    frame.attrs.update(problems=len(cells), skipped=given.skipped)
    return frame.sort_values(list(tuned_winners.Winner._fields), ignore_index=True)
