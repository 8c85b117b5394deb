"""Strassen's algorithm over any other strategy (section 3.4 of "The Matrix Reloaded")."""

import functools
import math
from dataclasses import dataclass

from frodolab.errors import integer
from frodolab.matrix.source import Panels, Source, Stored
from frodolab.simd.program import Program
from frodolab.simd.view import View, round_up, spans
from frodolab.strategies.base import Strategy
from frodolab.strategies.recursion import Kernel, block_products, fringes, multiply_blocks
from frodolab.strategies.rwcf import Rwcf
from frodolab.strategies.schemes import STRASSEN


@dataclass(frozen=True, repr=False)
class Strassen(Strategy):
    """Seven half-size products for eight, `levels` times over, then `leaf`. A is generated once."""

    name = "strassen"
    levels: int = 1
    leaf: Strategy = Rwcf()  # noqa: RUF009 (strategies are immutable)

    def __post_init__(self) -> None:
        integer("levels", self.levels, 1, 4)

    def add_sa(self, program: Program, out: View, s: View, a: Source) -> None:
        def leaf(out: View, x: View, y: View) -> None:
            self.leaf.add_sa(program, out, x, Stored(y))

        for rows, slab in self._slabs(program, a, s.rows):
            _recurse(program, leaf, self.levels, out, s.part(cols=rows), slab)

    def add_as(self, program: Program, out: View, a: Source, s: View) -> None:
        def leaf(out: View, x: View, y: View) -> None:
            self.leaf.add_as(program, out, Stored(x), y)

        for rows, slab in self._slabs(program, a, s.cols):
            _recurse(program, leaf, self.levels, out.part(rows), slab, s)

    def _slabs(self, program: Program, a: Source, batch_rows: int) -> Panels:
        """Cut A into slabs of rows. That saves as many multiplications, and keeps the sums of its blocks in cache.

        Each slab repeats the additions on the result, so slabs grow with the batch until one holds all of A.
        """
        leaf_rows = 8 << self.levels
        count = math.ceil(a.shape[0] / (max(128, 2 * batch_rows) << self.levels))
        height = round_up(math.ceil(a.shape[0] / count), leaf_rows)
        for rows, panel in a.row_panels(program, height):
            for part in spans(panel.rows, height):
                yield slice(rows.start + part.start, rows.start + part.stop), panel.part(part)


def _recurse(program: Program, leaf: Kernel, levels: int, out: View, x: View, y: View) -> None:
    if levels == 0:
        with program.scope():
            leaf(out, x, y)
        return
    for product in block_products(STRASSEN, out, x, y):
        multiply_blocks(program, product, functools.partial(_recurse, program, leaf, levels - 1))
    for fringe in fringes(STRASSEN, out, x, y):
        _recurse(program, leaf, 0, *fringe)
