"""Any strategy, with A generated as the paper's routines generated it. It has no name of its own for users."""

from collections.abc import Iterator
from dataclasses import dataclass

from frodolab.matrix.ecb import by_ecb
from frodolab.matrix.source import Source
from frodolab.program.steps import Program
from frodolab.program.view import View
from frodolab.strategies.base import Strategy
from frodolab.strategies.problem import Problem


@dataclass(frozen=True, repr=False)
class WithEcb(Strategy):
    inner: Strategy

    def refusal(self, problem: Problem) -> str | None:
        return self.inner.refusal(problem)

    def parts(self) -> Iterator[Strategy]:
        return self.inner.parts()

    def add_sa(self, program: Program, out: View, s: View, a: Source) -> None:
        self.inner.add_sa(program, out, s, by_ecb(a))

    def add_as(self, program: Program, out: View, a: Source, s: View) -> None:
        self.inner.add_as(program, out, by_ecb(a), s)

    def __repr__(self) -> str:
        return repr(self.inner)
