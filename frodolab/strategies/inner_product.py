"""Algorithm 6 of the Cortex-M4 paper: each entry of the result is one inner product of two contiguous vectors."""

from dataclasses import dataclass

from frodolab.matrix.source import Source
from frodolab.program.steps import Program
from frodolab.program.view import View
from frodolab.strategies.base import Strategy, refusal_without_columns
from frodolab.strategies.kernels.inner import add_as_by_rows, inner_products
from frodolab.strategies.problem import Problem


@dataclass(frozen=True, repr=False)
class InnerProduct(Strategy):
    """The Cortex-M4 paper's Algorithm 6: whole inner products with four rows of A at a time, or with its columns."""

    name = "inner-product"

    def refusal(self, problem: Problem) -> str | None:
        return refusal_without_columns(problem)

    def add_sa(self, program: Program, out: View, s: View, a: Source) -> None:
        """The paper's section 4.2. Only xoshiro gives contiguous columns; those of the others are transposed."""
        for cols, at_cols in a.transposed_panels(program, 4):
            inner_products(program, out.part(cols=cols), s, at_cols)

    def add_as(self, program: Program, out: View, a: Source, s: View) -> None:
        add_as_by_rows(program, out, a, s, height=4)
