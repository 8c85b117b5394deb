"""This module has the strategy `row-by-chunk`, which multiplies every row of S' by eight entries of a column of A.

It is Algorithm 7 of Bos et al., 2018 ("Fly, you fool! Faster Frodo for the ARM Cortex-M4"). The line numbers in the
comments are that algorithm's.
"""

from dataclasses import dataclass

from frodolab.matrix.aes import AesSource
from frodolab.matrix.source import Source
from frodolab.program.elementwise import transpose
from frodolab.program.steps import Program
from frodolab.program.view import View
from frodolab.simd.compile.routine import Array, Body, routine
from frodolab.simd.isa import Isa
from frodolab.simd.ops import flip, load, load_transposed, store
from frodolab.simd.pairs import sum_lanes
from frodolab.simd.tile import Tile
from frodolab.strategies.base import Strategy
from frodolab.strategies.kernels.inner import inner_products

CHUNK = 8


@routine
def _row_by_chunk(isa: Isa) -> Body:
    CHUNKS, EIGHT = Tile(CHUNK, 1, CHUNK), Tile(1, 1, CHUNK)

    def row_by_chunk(out: Array, s: Array, a_cols: Array) -> None:
        for i in range(0, a_cols.shape[0], CHUNK):  # line 7
            for j in range(0, a_cols.shape[1], CHUNK):  # lines 8 and 14, eight columns side by side
                a_temp = flip(load_transposed(CHUNKS, a_cols, i, j))  # lines 9 and 15
                for row in range(out.shape[0]):  # lines 10 and 16
                    store(load(EIGHT, out, row, j) + sum_lanes(load(EIGHT, s, row, i) * a_temp), out, row, j)

    return row_by_chunk


def _multiply(program: Program, out: View, s: View, a_cols: View) -> None:
    """Write the steps of out += s @ a_cols. At a non-standard size, the edges are multiplied as shorter chunks."""
    deep, wide = a_cols.rows - a_cols.rows % CHUNK, a_cols.cols - a_cols.cols % CHUNK
    program.call(_row_by_chunk(), out, s, a_cols.part(slice(deep), slice(wide)))
    program.count_product(s.columns(0, deep), wide)
    for rows, cols in ((slice(deep, None), slice(wide)), (slice(None), slice(wide, None))):
        if (edge := a_cols.part(rows, cols)).size:
            with program.scope():
                chunks = program.scratch(edge.cols, edge.rows)
                transpose(program, chunks, edge)
                inner_products(program, out.part(cols=cols), s.part(cols=rows), chunks)


@dataclass(frozen=True, repr=False)
class RowByChunk(Strategy):
    """This is Algorithm 7 of Bos et al., 2018: every row of S' times eight entries of a column of A."""

    name = "row-by-chunk"

    def add_sa(self, program: Program, out: View, s: View, a: Source) -> None:
        if isinstance(a, AesSource) or a.by_columns:
            for cols, a_cols in a.column_panels(program):  # lines 4 to 6
                _multiply(program, out.part(cols=cols), s, a_cols)
        else:
            for rows, a_cols in a.row_panels(program, CHUNK):  # lines 12 and 13
                _multiply(program, out, s.part(cols=rows), a_cols)

    def add_as(self, program: Program, out: View, a: Source, s: View) -> None:
        """Write the steps of out += AS as the transposed product, with chunks of A's rows (the paper's section 4.2)."""
        out_t, st = program.scratch(out.cols, out.rows), program.scratch(s.cols, s.rows)
        transpose(program, out_t, out)
        transpose(program, st, s)
        if a.by_columns:
            for cols, at_rows in a.transposed_panels(program, CHUNK):
                _multiply(program, out_t, st.part(cols=cols), at_rows)
        else:
            for rows, panel in a.row_panels(program, CHUNK):
                with program.scope():
                    at_cols = program.scratch(panel.cols, panel.rows)
                    transpose(program, at_cols, panel)
                    _multiply(program, out_t.part(cols=rows), st, at_cols)
        transpose(program, out, out_t)
