"""This package has the strategy `auto`, which chooses a built-in strategy for each problem.

It prefers a winner of `frodolab tune` (`tuned_winners`), then the winner of its own benchmark (`autotuning`), then a
strategy whose `expects_to_win` is true, and last `tiled`. It skips any that refuses the problem or fails `self_test`.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from frodolab import specs
from frodolab.errors import InputError, unknown
from frodolab.matrix.source import Source
from frodolab.program.steps import Program
from frodolab.program.view import View
from frodolab.strategies import catalogue
from frodolab.strategies.auto import autotuning, self_test, tuned_winners
from frodolab.strategies.base import Strategy
from frodolab.strategies.problem import Problem, problem_of
from frodolab.strategies.strassen import SchemeFile

# A tuning file is data. It must not be able to name a file to load.
_TUNABLE = {kind.name: kind for kind in catalogue.KINDS if kind is not SchemeFile}
_TABLE = {name: catalogue.options_of(kind) for name, kind in _TUNABLE.items()}


class _Choice(NamedTuple):
    strategy: Strategy
    reason: str
    tuned: bool = False


@dataclass(frozen=True, repr=False)
class Auto(Strategy):
    """Auto picks the fastest strategy, from `frodolab tune` or brief autotuning. `frodolab.plan` shows which."""

    name = "auto"

    def chosen(self, problem: Problem) -> Strategy:
        return _choice(problem).strategy

    def reason(self, problem: Problem) -> str:
        return _choice(problem).reason

    def review(self, problem: Problem) -> Callable[[], None] | None:
        choice = _choice(problem)
        return None if choice.tuned else autotuning.review(problem, choice.strategy)

    def add_sa(self, program: Program, out: View, s: View, a: Source) -> None:
        """Write the steps of out += S'A with the strategy chosen for this shape. As a leaf, choose for each block."""
        self.chosen(problem_of(program.isa, "sa", out, a)).add_sa(program, out, s, a)

    def add_as(self, program: Program, out: View, a: Source, s: View) -> None:
        self.chosen(problem_of(program.isa, "as", out, a)).add_as(program, out, a, s)


def _choice(problem: Problem) -> _Choice:
    serving = (each for each in _preferences(problem) if not each.strategy.refusal(problem))
    return next(each for each in serving if self_test.passes(each.strategy, problem.isa))


def _preferences(problem: Problem) -> Iterator[_Choice]:
    """Yield the possible choices for the problem, the most preferred first."""
    for text in tuned_winners.winners_near(problem):
        try:
            yield _Choice(_built(text), "it won `frodolab tune` on this CPU", tuned=True)
        except InputError:
            tuned_winners.warn_of_entry(f"{text[:80]!r} is not a built-in strategy")
    if outcome := autotuning.outcome_for(problem):
        yield _Choice(_built(outcome.winner), str(outcome))
    by_rule = "a rule expects it to win" + ("; a race follows if the problem recurs" * autotuning.can_race(problem))
    yield from (_Choice(kind(), by_rule) for kind in catalogue.KINDS if kind.expects_to_win(problem))
    yield _Choice(catalogue.ALL_ROUNDER, by_rule)


def _built(text: str) -> Strategy:
    return catalogue.build(specs.parse(text, _TABLE), _tunable)


def _tunable(name: str) -> type[Strategy]:
    if name not in _TUNABLE:
        raise unknown("strategy", name, _TUNABLE)
    return _TUNABLE[name]
