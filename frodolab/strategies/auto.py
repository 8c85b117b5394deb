"""The choice of a strategy for users who just want the product."""

from dataclasses import dataclass

from frodolab.matrix.source import Source
from frodolab.simd.isa import Isa
from frodolab.simd.program import Program
from frodolab.simd.view import View
from frodolab.strategies.base import Strategy
from frodolab.strategies.columns import Columns, can_fuse
from frodolab.strategies.rwcf import Rwcf
from frodolab.strategies.tiled import Tiled


@dataclass(frozen=True, repr=False)
class Auto(Strategy):
    """The fastest strategy for the problem, by rules from measurements. `frodolab.plan` shows which one."""

    name = "auto"

    def chosen(self, isa: Isa, product: str, rows: int, a: Source) -> Strategy:
        if product == "sa" and rows in (4, 8) and "vaes" in isa.features and can_fuse(a):
            return Columns()
        # Multiplying pairs pays for interleaving A at once only where one instruction also adds them.
        if product == "sa" and rows <= 32 and "avx512vnni" not in isa.features:
            return Rwcf()
        return Tiled()

    def add_sa(self, program: Program, out: View, s: View, a: Source) -> None:
        self.chosen(program.isa, "sa", s.rows, a).add_sa(program, out, s, a)

    def add_as(self, program: Program, out: View, a: Source, s: View) -> None:
        self.chosen(program.isa, "as", s.cols, a).add_as(program, out, a, s)
