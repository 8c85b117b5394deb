"""`auto`'s own measurements: a short race when a kind of problem recurs, whose outcome the cache keeps for this CPU.

A race has operands of its own, so it never touches a caller's secrets.
"""

import collections
import contextlib
import functools
import hashlib
import json
import math
import os
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

import numpy as np

from frodolab.program import executables, memory
from frodolab.program.core_state import Probe, judge
from frodolab.program.linker import link
from frodolab.program.steps import Program
from frodolab.strategies import catalogue
from frodolab.strategies.auto import self_test, tuned_winners
from frodolab.strategies.base import Strategy
from frodolab.strategies.plans import write_product
from frodolab.strategies.problem import Problem
from frodolab.support import cache
from frodolab.terms import ALONE
from frodolab.timing.rounds import Call, racing

SWITCH = "FRODOLAB_RACING"
VERSION = 2  # of an outcome in the cache; it is part of the key

_LEAST_N, _MOST_N, _MOST_ROWS = 128, 1536, 1024  # a larger problem is raced at this size
_ENOUGH_SECONDS, _MOST_SECONDS, _ENOUGH_ROUNDS, _LEAST_ROUNDS = 0.2, 0.8, 9, 3
_CLEAR_GAIN, _MOSTLY = 0.98, 0.7  # the median ratio that a challenger needs, and its share of the rounds
_FAR_BEHIND = 1.1  # where time is short, a rival that needs this much of the best time drops out
_FIRST_RETRY, _LATEST_RETRY = 60, 24 * 3600  # seconds until an outcome that is not final is raced again


class Outcome(NamedTuple):
    winner: str
    gain: float  # its time over that of the choice before it
    alone: bool  # whether the core was ours alone
    time: float
    races: int = 1
    final: bool = False  # a later race, on a core of our own, has had the same winner

    @property
    def due(self) -> float:
        """When to race again."""
        wait = min(_FIRST_RETRY * 4 ** min(self.races - 1, 10), _LATEST_RETRY)
        return math.inf if self.final else self.time + wait

    def __str__(self) -> str:
        won = f"it won a race here, in {self.gain:.2f} of the time" if self.gain < 1 else "no rival beat it in a race"
        if self.final:
            return won
        return won + ("; a later race will check that" if self.alone else "; the core was shared, so it will run again")


_times_posed: collections.Counter[str] = collections.Counter()
_one_at_a_time = threading.Lock()


def _is_on() -> bool:
    return os.environ.get(SWITCH, "").lower() not in ("0", "off", "no", "false")


def can_race(problem: Problem) -> bool:
    n, columns = problem.a_shape
    return _is_on() and n == columns >= _LEAST_N and not problem.is_empty and not problem.reduces_a


def _raced(problem: Problem) -> Problem:
    n, rows = min(problem.a_shape[0], _MOST_N), min(problem.rows, _MOST_ROWS)
    shape = (rows, n, n) if problem.product == "sa" else (n, n, rows)
    raced = Problem(problem.isa, problem.product, problem.source, *shape)
    if problem.isa.matrix_unit:  # no other rival gains from knowing these, so elsewhere one race serves all
        return raced._replace(small_s=problem.small_s, prepared=problem.prepared)
    return raced


def _kind(problem: Problem) -> str:
    """Above 32 rows, problems within a factor of two are alike."""
    raced = _raced(problem)
    rows = raced.rows if raced.rows <= 32 else 2 ** round(math.log2(raced.rows)) + 1
    facts = VERSION, tuned_winners.this_cpu(), raced.isa.name, sorted(raced.isa.features), raced.product, raced.source
    for_the_unit = raced.isa.matrix_unit, raced.small_s, raced.prepared
    identity = repr((*facts, *for_the_unit, raced.a_shape, rows, [kind.name for kind in catalogue.KINDS]))
    return "race_" + hashlib.sha256(identity.encode()).hexdigest()[:32]


_outcomes: dict[str, Outcome] = {}  # also those that the cache could not take


def outcome_for(problem: Problem) -> Outcome | None:
    if not can_race(problem):
        return None
    if (kind := _kind(problem)) not in _outcomes and (content := cache.read(kind)):
        _outcomes[kind] = Outcome(**json.loads(content))
    return _outcomes.get(kind)


def review(problem: Problem, choice: Strategy) -> Callable[[], None] | None:
    if not can_race(problem):
        return None
    outcome = outcome_for(problem)
    due = outcome.due if outcome else 0
    if due == math.inf or len({choice, *catalogue.worth_racing(_raced(problem))}) < 2:
        return None
    return functools.partial(_posed, problem, choice, _kind(problem), due)


def _posed(problem: Problem, choice: Strategy, kind: str, due: float) -> None:
    _times_posed[kind] += 1
    if _times_posed[kind] > 1 and time.time() >= due and _one_at_a_time.acquire(blocking=False):
        try:
            _race(problem, choice, kind)
        finally:
            _one_at_a_time.release()


def settle(review: Callable[[], None] | None) -> None:
    """Run the race now, if one is due."""
    if review:
        review()
        review()


@contextlib.contextmanager
def suspended() -> Iterator[None]:
    """No race starts meanwhile. Earlier outcomes hold."""
    acquired = _one_at_a_time.acquire(blocking=False)
    try:
        yield
    finally:
        if acquired:
            _one_at_a_time.release()


def _race(problem: Problem, choice: Strategy, kind: str) -> None:
    before = outcome_for(problem)
    if not _is_on() or (before and time.time() < before.due):  # another thread or process has run it meanwhile
        executables.forget()
        return
    raced = _raced(problem)
    entered = list(dict.fromkeys([choice, *catalogue.worth_racing(raced)]))
    rivals, operands = [each for each in entered if self_test.passes(each, raced.isa)], _operands(raced)
    calls = {str(each): _call(write_product(raced, each), operands) for each in rivals}
    winner, gain, alone = verdict(str(choice), _rounds(calls, str(choice)))
    outcome = Outcome(winner, gain, alone, time.time())
    if before:
        # The probe can miss a neighbour, so one race is never enough.
        outcome = outcome._replace(races=before.races + 1, final=alone and winner == before.winner)
    _outcomes[kind] = outcome
    if rivals == entered:  # another process may be allowed what this one is not
        cache.write(kind, json.dumps(outcome._asdict()).encode())
    executables.forget()


def _operands(problem: Problem) -> dict[str, memory.Words]:
    """Random, since the matrix unit is reported to be faster on zeros. The start of A also serves as its seed."""
    a_shape = problem.a_shape if problem.source == "stored" else (1, 8)
    shapes = {"out": (problem.m, problem.n), "e": (problem.m, problem.n), "s": problem.s_shape, "a": a_shape}
    rng = np.random.default_rng(0)
    return {name: memory.aligned(rng.integers(0, 2**16, shape, np.uint16)) for name, shape in shapes.items()}


def _call(program: Program, operands: dict[str, memory.Words]) -> Call:
    """It holds for as long as `operands` does, which also keeps a packed A."""
    if program.packing and "packed" not in operands:
        operands["packed"] = program.packing(operands["a"])
    return functools.partial(link(program).run, **{name: memory.address(array) for name, array in operands.items()})


class Timing(NamedTuple):
    seconds: float
    alone: bool


def _rounds(calls: Mapping[str, Call], holder: str) -> list[dict[str, Timing]]:
    probe, start = Probe(), time.monotonic()
    readings: list[dict[str, tuple[float, int]]] = []
    with racing() as racer:
        while time.monotonic() - start < (_ENOUGH_SECONDS if len(readings) >= _ENOUGH_ROUNDS else _MOST_SECONDS):
            this, before = {}, probe.read().probe
            for sample in racer.round(calls, len(readings)):
                after = probe.read().probe
                this[sample.name], before = (sample.reading.nanoseconds / sample.calls / 1e9, min(before, after)), after
                if time.monotonic() - start > _MOST_SECONDS:
                    break
            readings.append(this)
            if (time.monotonic() - start) / len(readings) > _MOST_SECONDS / _ENOUGH_ROUNDS:
                best = {name: min(each[name][0] for each in readings if name in each) for name in readings[0]}
                calls = {name: calls[name] for name in finalists(best, holder) if name in calls}
    core_for = judge([state for each in readings for _, state in each.values()])
    return [
        {name: Timing(seconds, core_for(state) == ALONE) for name, (seconds, state) in each.items() if name in calls}
        for each in readings
    ]


def finalists(best_seconds: Mapping[str, float], holder: str) -> set[str]:
    limit = _FAR_BEHIND * min(best_seconds.values())
    return {holder} | {name for name, seconds in best_seconds.items() if seconds <= limit}


def verdict(holder: str, rounds: list[dict[str, Timing]]) -> tuple[str, float, bool]:
    """The winner, its time over the holder's, and whether that describes a core of our own."""
    rivals = {name for each in rounds for name in each} - {holder}
    pairs = {name: [(each[name], each[holder]) for each in rounds if {name, holder} <= each.keys()] for name in rivals}
    quiet = {name: [pair for pair in pairs[name] if pair[0].alone and pair[1].alone] for name in rivals}
    alone = all(len(quiet[name]) >= max(_LEAST_ROUNDS, len(pairs[name]) / 4) for name in rivals)
    gains = {holder: 1.0}
    for name, kept in (quiet if alone else pairs).items():
        ratios = np.array([theirs.seconds / holders.seconds for theirs, holders in kept])
        if len(ratios) >= _LEAST_ROUNDS and np.median(ratios) < _CLEAR_GAIN and (ratios < 1).mean() >= _MOSTLY:
            gains[name] = float(np.median(ratios))
    winner = min(gains, key=gains.__getitem__)
    return winner, gains[winner], alone
