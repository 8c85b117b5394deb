"""Algorithm 4 of "The Matrix Reloaded": row-wise, cache-friendly multiplication."""

from dataclasses import dataclass

from frodolab.errors import integer
from frodolab.matrix.source import Source
from frodolab.program.elementwise import lanes_for
from frodolab.program.steps import Program
from frodolab.program.view import View, halving_spans
from frodolab.simd.isa import Isa
from frodolab.simd.ops import broadcast, flip, load, store, sum_rows
from frodolab.simd.routine import Array, Body, routine
from frodolab.simd.tile import Tile
from frodolab.strategies.base import FEW_ROWS, Strategy
from frodolab.strategies.inner import add_as_by_rows
from frodolab.strategies.problem import Problem


@routine
def _rwcf(isa: Isa, panel: int, lanes: int) -> Body:
    SUM, S, A_ROWS = Tile(1, 1, lanes), Tile(1, panel, lanes), Tile(panel, 1, lanes)

    def rwcf(b: Array, s: Array, a: Array) -> None:
        def updated(weights: Array, i: int, j: int, col: int) -> Array:  # lines 16 to 18
            return load(SUM, b, j, col) + sum_rows(weights * load(A_ROWS, a, i, col))

        last = b.shape[1] - lanes  # the last vector overlaps its neighbour if the row is ragged
        for i in range(0, a.shape[0], panel):  # line 9
            for j in range(b.shape[0]):  # line 14
                weights = flip(broadcast(S, s, j, i))
                edge = updated(weights, i, j, last)
                for col in range(0, last, lanes):  # line 15
                    store(updated(weights, i, j, col), b, j, col)  # line 19
                store(edge, b, j, last)

    return rwcf


@dataclass(frozen=True, repr=False)
class Rwcf(Strategy):
    """The paper's RWCF (Algorithm 4): add `panel` rows of A at a time to every row of the result."""

    name = "rwcf"
    panel: int = 8

    def __post_init__(self) -> None:
        integer("panel", self.panel, 1, 64)

    @classmethod
    def worth_trying(cls, problem: Problem) -> list[Strategy]:
        if problem.rows > FEW_ROWS:
            return []
        return [cls(), cls(panel=4), cls(panel=16)] if problem.product == "sa" else [cls()]

    @classmethod
    def expects_to_win(cls, problem: Problem) -> bool:
        """Multiplying pairs pays for interleaving A at once only where one instruction also adds them."""
        return problem.product == "sa" and problem.rows <= 32 and not problem.isa.has_vnni

    def add_sa(self, program: Program, out: View, s: View, a: Source) -> None:
        lanes = lanes_for(program.isa, out)
        for rows, a_rows in a.row_panels(program, self.panel):  # lines 10 to 13
            for part, panel in halving_spans(a_rows.rows, self.panel):
                program.call(_rwcf(panel, lanes), out, s.part(cols=rows).part(cols=part), a_rows.part(part).baked())
        program.count_product(s, out.cols)

    def add_as(self, program: Program, out: View, a: Source, s: View) -> None:
        add_as_by_rows(program, out, a, s, self.panel)
