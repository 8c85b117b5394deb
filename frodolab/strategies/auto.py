"""The choice of a strategy for users who just want the product."""

from dataclasses import dataclass

from frodolab.matrix.public import GENERATORS
from frodolab.matrix.source import Source
from frodolab.program.steps import Program
from frodolab.program.view import View
from frodolab.simd.isa import Isa
from frodolab.strategies.base import Strategy
from frodolab.strategies.columns import Columns, can_fuse
from frodolab.strategies.rwcf import Rwcf
from frodolab.strategies.tiled import Tiled
from frodolab.strategies.transpose import Transpose
from frodolab.strategies.tuning import winner_for


@dataclass(frozen=True, repr=False)
class Auto(Strategy):
    """The fastest strategy for the problem, from `frodolab tune` or else by rules. `frodolab.plan` shows which."""

    name = "auto"

    def chosen(self, isa: Isa, product: str, rows: int, a: Source) -> Strategy:
        if tuned := _tuned(isa, product, rows, a):
            return tuned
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


def _tuned(isa: Isa, product: str, rows: int, a: Source) -> Strategy | None:
    from frodolab.strategies.registry import parse_built_in

    n = a.shape[0]
    if not n or a.shape != (n, n) or getattr(a, "q", 2**16) != 2**16:
        return None
    source = next((name for name, kind in GENERATORS.items() if type(a) is kind), "stored")
    spec = winner_for(isa.name, product, source, n, rows)
    strategy = parse_built_in(spec) if spec else None
    return None if source not in ("stored", "aes") and isinstance(strategy, Columns | Transpose) else strategy
