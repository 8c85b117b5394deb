"""This module multiplies 16-bit matrices on the matrix unit (Intel AMX), which multiplies only bytes.

Modulo 2^16, xy = x_low · y_low + 256 · (x_low · y_high + x_high · y_low). `byte_planes.py` defines the packed layout.

loop 4, over the depth:         packs that part of x into panels, each of which fits the L1 cache
  loop 3, over the columns:     packs a block of y into strips, which stay in L2
    loop 2, over the panels:    is the outer loop of `_multiply`
      loop 1, over the strips:  four tiles hold the low sums of 32 × 32 entries, and then the high ones

While the matrix unit works on a strip, the vector units combine the previous strip's sums and add them to the result.
"""

from typing import NamedTuple

from frodolab.program.elementwise import clear, copy
from frodolab.program.steps import Program
from frodolab.program.view import View, even_spans
from frodolab.simd.compile.routine import Array, Body, routine
from frodolab.simd.isa import Isa
from frodolab.simd.matrix_unit import (
    LINE_BYTES,
    LINES,
    claim_tiles,
    clear_tile,
    load_tile,
    multiply_tiles,
    release_tiles,
    store_tile,
    stream_tile,
)
from frodolab.simd.ops import load, prefetch, prefetch_to_level_2, recast, store, zero_before
from frodolab.strategies.kernels.byte_planes import (
    GROUPS,
    LINE,
    PANEL,
    STEP,
    STRIP,
    TILE,
    TWO_TILES,
    WORDS,
    Planes,
    panels_of,
    strips_of,
)
from frodolab.strategies.kernels.packed import BLOCK_BYTES

PANEL_BYTES = 32 * 1024  # of the 48 KB in the L1 cache; the sums take 8 more

# The tile registers: sums for the panel's top or bottom and the strip's even or odd columns, and two for each factor.
TOP_EVEN, TOP_ODD, BOTTOM_EVEN, BOTTOM_ODD, X_TOP, X_BOTTOM, Y_EVEN, Y_ODD = range(8)
_LOW, _HIGH = 0, 2 * LINE  # where each kind of sums begins in a row of their buffer


@routine
def _multiply(isa: Isa, has_bottom: bool) -> Body:
    AN_EIGHTH = GROUPS.but(vectors=TWO_TILES // LINE // 8)  # of a step

    def multiply(
        out: Array, addend: Array, x: tuple[Array, Array], y: tuple[Array, Array], sums: Array, in_place: int
    ) -> None:
        (x_low, x_high), (y_low, y_high), last = x, y, out.shape[1] - STRIP
        unit = claim_tiles()

        def step(x_plane: Array, y_plane: Array, panel: int, strip: int, place: int) -> None:
            """Multiply one step of a panel by one step of a strip, accumulating in the tile registers.

            A tile load waits for the last product that reads its register, so each load comes as late as it can.
            """
            stream_tile(unit, Y_EVEN, y_plane, strip, place, LINE_BYTES)
            load_tile(unit, X_TOP, x_plane, panel, place, LINE_BYTES)
            multiply_tiles(unit, TOP_EVEN, X_TOP, Y_EVEN)
            if has_bottom:
                load_tile(unit, X_BOTTOM, x_plane, panel, place + TILE, LINE_BYTES)
                multiply_tiles(unit, BOTTOM_EVEN, X_BOTTOM, Y_EVEN)
            stream_tile(unit, Y_ODD, y_plane, strip, place + TILE, LINE_BYTES)
            multiply_tiles(unit, TOP_ODD, X_TOP, Y_ODD)
            if has_bottom:
                multiply_tiles(unit, BOTTOM_ODD, X_BOTTOM, Y_ODD)

        def add_high_sums(x_plane: Array, y_plane: Array, panel: int, strip: int) -> None:
            """Accumulate one cross product of a low and a high plane. Over eight strips, prefetch the next panel."""
            for place in range(0, min(x_plane.shape[1], y_plane.shape[1]), TWO_TILES):
                step(x_plane, y_plane, panel, strip, place)
                prefetch_to_level_2(AN_EIGHTH, x_plane, panel + 1, place + strip % 8 * (TWO_TILES // 8))

        def take_sums(kind: int) -> None:
            store_tile(unit, TOP_EVEN, sums, 0, kind, sums.strides[0])
            clear_tile(unit, TOP_EVEN)
            if has_bottom:
                store_tile(unit, BOTTOM_EVEN, sums, LINES, kind, sums.strides[0])
                clear_tile(unit, BOTTOM_EVEN)
            store_tile(unit, TOP_ODD, sums, 0, kind + LINE, sums.strides[0])
            clear_tile(unit, TOP_ODD)
            if has_bottom:
                store_tile(unit, BOTTOM_ODD, sums, LINES, kind + LINE, sums.strides[0])
                clear_tile(unit, BOTTOM_ODD)

        def write_back(top: int, left: int, row: int) -> None:
            even = load(GROUPS, sums, row, _LOW) + (load(GROUPS, sums, row, _HIGH) << 8)
            odd = load(GROUPS, sums, row, _LOW + LINE) + (load(GROUPS, sums, row, _HIGH + LINE) << 8)
            j = min(left, last)
            product = zero_before(recast(WORDS, even & 0xFFFF | odd << 16), (left - j) * in_place)
            store(load(WORDS, addend, top + row, j) + product, out, top + row, j)

        rows_in_a_step = -(-PANEL * TWO_TILES // y_low.shape[1])
        waiting_top = waiting_left = waiting_rows = 0  # of the sums in the buffer
        for panel in range(x_low.shape[0]):  # loop 2
            for strip in range(y_low.shape[0]):  # loop 1
                top, left, row = panel * PANEL, strip * STRIP, 0
                for place in range(0, y_low.shape[1], TWO_TILES):
                    step(x_low, y_low, panel, strip, place)
                    enough = min(row + rows_in_a_step, waiting_rows)
                    while row < enough:
                        write_back(waiting_top, waiting_left, row)
                        prefetch(WORDS, out, top + row, left + STRIP - 1)
                        prefetch(WORDS, addend, top + row, left + STRIP - 1)
                        row += 1
                take_sums(_LOW)
                add_high_sums(x_low, y_high, panel, strip)
                add_high_sums(x_high, y_low, panel, strip)
                take_sums(_HIGH)
                waiting_top, waiting_left, waiting_rows = top, left, min(PANEL, out.shape[0] - top)
        release_tiles(unit)
        for row in range(waiting_rows):
            write_back(waiting_top, waiting_left, row)

    return multiply


class Factor(NamedTuple):
    """A Factor is an operand of `multiply_bytes`, with what is known about its entries and its packed form."""

    matrix: View
    small: bool = False  # its words fit in a signed byte, so it has no high plane
    strips: Planes | None = None  # if it is y, and all of it is packed already


def right_factor(program: Program, y: View, small: bool) -> Factor:
    """Write the steps that pack y once, and return it as a factor that several products can use."""
    y = _padded(program, y, STEP, STRIP)
    return Factor(y, small, strips_of(program, y, small))


def multiply_bytes(program: Program, out: View, x: Factor, y: Factor, addend: View) -> None:
    """Write the steps of out = x @ y + addend, for any shape.

    The addend is either `out` itself or does not overlap it. At most one of the factors may be `small`.
    """
    program.count_product(x.matrix, out.cols)
    program.cost.byte_multiplications += (2 if x.small or y.small else 3) * x.matrix.size * out.cols
    with program.scope():
        x = x._replace(matrix=_padded(program, x.matrix, 1, STEP))
        y = y._replace(matrix=_padded(program, y.matrix, STEP, STRIP))
        if out.cols >= STRIP:
            _in_blocks(program, out, x, y, addend)
        else:
            wider = _padded(program, addend, 1, STRIP)
            _in_blocks(program, wider, x, y, wider)
            copy(program, out, wider.columns(0, out.cols))


def _padded(program: Program, matrix: View, least_rows: int, least_cols: int) -> View:
    if matrix.rows >= least_rows and matrix.cols >= least_cols:
        return matrix
    room = program.scratch(max(matrix.rows, least_rows), max(matrix.cols, least_cols))
    clear(program, room)
    copy(program, room.part(slice(matrix.rows), slice(matrix.cols)), matrix)
    return room


def _in_blocks(program: Program, out: View, x: Factor, y: Factor, addend: View) -> None:
    sums, deepest = program.scratch(PANEL, 4 * LINE, 4), PANEL_BYTES // PANEL // (1 if x.small else 2)
    for inner in even_spans(y.matrix.rows, deepest, STEP):  # loop 4
        source, widest = addend if inner.start == 0 else out, BLOCK_BYTES // (2 * (inner.stop - inner.start))
        with program.scope():
            panels = panels_of(program, x.matrix.part(cols=inner), x.small)
            for cols in even_spans(out.cols, widest, STRIP):  # loop 3
                with program.scope():
                    block = y.matrix.part(inner, cols)
                    strips = y.strips.part(cols, inner) if y.strips else strips_of(program, block, y.small)
                    parts = out.part(cols=cols), source.part(cols=cols), list(panels), list(strips)
                    program.call(_multiply(out.rows > LINES), *parts, sums, int(source == out))
