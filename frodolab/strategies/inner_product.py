"""This module has the strategy `inner-product`: each entry of the result is one inner product of contiguous vectors.

It is Algorithm 6 of Bos et al., 2018 ("Fly, you fool! Faster Frodo for the ARM Cortex-M4").
"""

from dataclasses import dataclass

from frodolab.matrix.source import Source
from frodolab.program.steps import Program
from frodolab.program.view import View
from frodolab.strategies.base import Strategy, refusal_without_columns
from frodolab.strategies.kernels.inner import add_as_by_rows, inner_products
from frodolab.strategies.problem import Problem


@dataclass(frozen=True, repr=False)
class InnerProduct(Strategy):
    """This is Algorithm 6 of Bos et al., 2018: whole inner products with four rows or columns of A."""

    name = "inner-product"

    def refusal(self, problem: Problem) -> str | None:
        return refusal_without_columns(problem)

    def add_sa(self, program: Program, out: View, s: View, a: Source) -> None:
        """Write the steps of out += S'A, as in section 4.2 of the paper.

        Only xoshiro generates contiguous columns. The columns of any other source are transposed first.
        """
        for cols, at_cols in a.transposed_panels(program, 4):
            inner_products(program, out.part(cols=cols), s, at_cols)

    def add_as(self, program: Program, out: View, a: Source, s: View) -> None:
        add_as_by_rows(program, out, a, s, height=4)
