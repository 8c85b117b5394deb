"""This module has the strategy `least-memory`, which puts low memory use before speed.

It follows Howe et al., 2018 ("Standard Lattice-Based Key Encapsulation on Embedded Devices").
"""

from dataclasses import dataclass

from frodolab.matrix.source import Source, Stored
from frodolab.program.steps import Program
from frodolab.program.view import View
from frodolab.strategies.base import Strategy
from frodolab.strategies.kernels.inner import inner_products
from frodolab.strategies.rwcf import Rwcf


def _add_rows(program: Program, out: View, x: View, y: View) -> None:
    """Write the steps of out += x @ y, taking one row of y at a time and accumulating in `out`."""
    Rwcf(panel=1).add_sa(program, out, x, Stored(y))


@dataclass(frozen=True, repr=False)
class LeastMemory(Strategy):
    """This strategy holds one row of A at a time (with xoshiro, one column), with no tables and no copy of S."""

    name = "least-memory"

    @property
    def takes_panels_of_rows(self) -> bool:
        return False

    def add_sa(self, program: Program, out: View, s: View, a: Source) -> None:
        for span, lines in a.lines(program):
            if a.by_columns:
                inner_products(program, out.part(cols=span), s, lines)
            else:
                _add_rows(program, out, s.part(cols=span), lines)

    def add_as(self, program: Program, out: View, a: Source, s: View) -> None:
        for span, lines in a.lines(program):
            if a.by_columns:
                for j in range(lines.rows):
                    column = lines.part(slice(j, j + 1)).reshape(lines.cols, 1)
                    _add_rows(program, out, column, s.part(span).part(slice(j, j + 1)))
            else:
                _add_rows(program, out.part(span), lines, s)
