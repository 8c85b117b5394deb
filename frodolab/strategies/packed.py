"""The product of large matrices, in the manner of Goto and van de Geijn: pack, then multiply tile by tile.

A block of y is packed into strips, one vector wide, that stay in the level 2 cache. A few rows of x are copied to a
buffer that stays in level 1, and whose stride is a constant.
"""

from collections.abc import Callable, Iterator

from frodolab.program.steps import Program
from frodolab.program.view import View, even_spans, halving_spans
from frodolab.simd.isa import Isa
from frodolab.simd.ops import broadcast_pairs, load, prefetch, store, zero_before, zeros
from frodolab.simd.pairs import dot, interleave, narrow
from frodolab.simd.routine import Array, Body, routine
from frodolab.simd.tile import Tile

TILE_ROWS = 6  # with two vectors of sums for each strip, and two strips if there are 32 registers
BLOCK_DEPTH = 352  # columns of x and rows of y in a block
BLOCK_BYTES = 512 * 1024  # of packed y


@routine
def _pack(isa: Isa) -> Body:
    lanes = isa.lanes
    PAIR = Tile(2, 1, lanes)

    def pack(strips: Array, y: Array, overlap_once: int) -> None:
        depth, cols = y.shape
        for k in range(0, depth, 2):
            for strip in range(strips.shape[0]):
                j = min(strip * lanes, cols - lanes)  # the last strip overlaps its neighbour if the row is ragged
                prefetch(PAIR, y, k + 4, j)
                pair = zero_before(load(PAIR, y, k, j), (strip * lanes - j) * overlap_once)
                store(interleave(pair), strips, strip, k * lanes)

    return pack


@routine
def _multiply(isa: Isa, rows: int) -> Body:
    lanes, two_strips = isa.lanes, isa.registers >= 32
    SUMS, COLUMN, PAIR, LINE = Tile(rows, 2, lanes), Tile(rows, 1, lanes), Tile(1, 2, lanes), Tile(1, 1, 32)

    def multiply(out: Array, addend: Array, x: Array, buffer: Array, strips: Array) -> None:
        count, depth, last = strips.shape[0], x.shape[1], out.shape[1] - lanes
        for i in range(0, x.shape[0], rows):
            for left in range(0, depth, lanes):
                k = min(left, depth - lanes)
                store(load(COLUMN, x, i, k), buffer, 0, k)
            strip = 0
            while strip < count:
                j, next_j = min(strip * lanes, last), min(strip * lanes + lanes, last)
                # Each tile fetches one of the next rows, a little in every step, so that none has to wait.
                ahead = i + rows + strip // 2 % rows
                sums = next_sums = zeros(SUMS)
                if two_strips and strip + 1 < count:
                    for k in range(0, depth, 2):
                        prefetch(LINE, x, ahead, k)
                        prefetch(LINE, out, ahead, 2 * k)
                        prefetch(LINE, addend, ahead, 2 * k)
                        pairs = broadcast_pairs(COLUMN, buffer, 0, k)
                        sums = dot(sums, pairs, load(PAIR, strips, strip, k * lanes))
                        next_sums = dot(next_sums, pairs, load(PAIR, strips, strip + 1, k * lanes))
                    store(load(COLUMN, addend, i, next_j) + narrow(next_sums), out, i, next_j)
                    strip += 2
                else:
                    prefetch(COLUMN, out, i, j)
                    prefetch(COLUMN, addend, i, j)
                    prefetch(COLUMN, x, i + rows, 32 * strip % depth)
                    for k in range(0, depth, 2):
                        sums = dot(sums, broadcast_pairs(COLUMN, buffer, 0, k), load(PAIR, strips, strip, k * lanes))
                    strip += 1
                store(load(COLUMN, addend, i, j) + narrow(sums), out, i, j)

    return multiply


def can_pack(isa: Isa, y: View) -> bool:
    return y.rows % 2 == 0 and min(y.rows, y.cols) >= isa.lanes


def packed_blocks(
    program: Program, y: View, *, multiple: int = 2, overlap_twice: Callable[[slice], bool] = lambda _: False
) -> Iterator[tuple[slice, slice, View]]:
    """Pack y block by block, and yield each block's rows, columns and strips. Depths are a `multiple`.

    The columns that a ragged block's last strip shares with its neighbour are zeros in it, unless `overlap_twice`.
    """
    lanes = program.isa.lanes
    for inner in even_spans(y.rows, BLOCK_DEPTH, multiple):
        depth = inner.stop - inner.start
        for cols in even_spans(y.cols, BLOCK_BYTES // (2 * depth), 2 * lanes):
            with program.scope():
                # An odd number of cache lines in a strip spreads the strips over the cache's sets.
                strips = program.scratch(-(-(cols.stop - cols.start) // lanes), depth * lanes | 32)
                program.call(_pack(), strips, y.part(inner, cols), int(not overlap_twice(inner)))
                yield inner, cols, strips


def multiply_packed(program: Program, out: View, x: View, y: View, addend: View) -> None:
    """out = x @ y + addend, if `can_pack`. The addend is `out` itself, or lies apart from it."""

    def reads_addend(inner: slice) -> bool:
        return addend != out and inner.start == 0

    for inner, cols, strips in packed_blocks(program, y, overlap_twice=reads_addend):
        buffer, source = program.scratch(TILE_ROWS, BLOCK_DEPTH).baked(), addend if reads_addend(inner) else out
        for rows, height in halving_spans(x.rows, TILE_ROWS):
            parts = out.part(rows, cols), source.part(rows, cols), x.part(rows, inner)
            program.call(_multiply(height), *parts, buffer, strips)
    program.count_product(x, y.cols)
