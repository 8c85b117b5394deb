"""The choice of a strategy for users who just want the product."""

from collections.abc import Iterator
from dataclasses import dataclass

from frodolab import specs
from frodolab.errors import InputError, unknown
from frodolab.matrix.source import Source
from frodolab.program.steps import Program
from frodolab.program.view import View
from frodolab.strategies import catalogue, tuning
from frodolab.strategies.base import Strategy
from frodolab.strategies.problem import Problem, problem_of
from frodolab.strategies.strassen import SchemeFile

# A tuning file is data. It must not be able to name a file to load.
_TUNABLE = {kind.name: kind for kind in catalogue.KINDS if kind is not SchemeFile}
_TABLE = {name: catalogue.options_of(kind) for name, kind in _TUNABLE.items()}


@dataclass(frozen=True, repr=False)
class Auto(Strategy):
    """The fastest strategy for the problem, from `frodolab tune` or else by rules. `frodolab.plan` shows which."""

    name = "auto"

    def chosen(self, problem: Problem) -> Strategy:
        return next(each for each in _preferences(problem) if not each.refusal(problem))

    def add_sa(self, program: Program, out: View, s: View, a: Source) -> None:
        """As a leaf, it chooses anew for each block."""
        self.chosen(problem_of(program.isa, "sa", out, a)).add_sa(program, out, s, a)

    def add_as(self, program: Program, out: View, a: Source, s: View) -> None:
        self.chosen(problem_of(program.isa, "as", out, a)).add_as(program, out, a, s)


def _preferences(problem: Problem) -> Iterator[Strategy]:
    for text in tuning.winners_near(problem):
        try:
            yield catalogue.build(specs.parse(text, _TABLE), _tunable)
        except InputError:
            tuning.warn_of_entry(f"{text[:80]!r} is not a built-in strategy")
    yield from (kind() for kind in catalogue.KINDS if kind.expects_to_win(problem))
    yield catalogue.ALL_ROUNDER


def _tunable(name: str) -> type[Strategy]:
    if name not in _TUNABLE:
        raise unknown("strategy", name, _TUNABLE)
    return _TUNABLE[name]
