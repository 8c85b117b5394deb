"""The product of large matrices, in the manner of Goto and van de Geijn: pack, then multiply tile by tile.

A block of y is packed into strips, one vector wide, that stay in the level 2 cache. A few rows of x are copied to a
buffer that stays in level 1, and whose stride is a constant.
"""

from frodolab.simd.dot import dot, interleave, narrow
from frodolab.simd.isa import Isa
from frodolab.simd.ops import broadcast_pairs, load, prefetch, store, zero_before, zeros
from frodolab.simd.program import Program
from frodolab.simd.routine import Array, Body, routine
from frodolab.simd.tile import Tile
from frodolab.simd.view import View, even_spans, halving_spans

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
    SUMS, COLUMN, PAIR = Tile(rows, 2, lanes), Tile(rows, 1, lanes), Tile(1, 2, lanes)

    def multiply(out: Array, addend: Array, x: Array, buffer: Array, strips: Array) -> None:
        count, depth, last = strips.shape[0], x.shape[1], out.shape[1] - lanes
        for i in range(0, x.shape[0], rows):
            for left in range(0, depth, lanes):
                k = min(left, depth - lanes)
                store(load(COLUMN, x, i, k), buffer, 0, k)
            strip = 0
            while strip < count:
                # While this tile is computed, fetch its place in the result and a share of the next rows of x.
                j, next_j = min(strip * lanes, last), min(strip * lanes + lanes, last)
                for column in (j, next_j):
                    prefetch(COLUMN, out, i, column)
                    prefetch(COLUMN, addend, i, column)
                for k in range(strip * depth // count, (strip + 2) * depth // count, 32):
                    prefetch(COLUMN, x, i + rows, k)
                sums = next_sums = zeros(SUMS)
                if two_strips and strip + 1 < count:
                    for k in range(0, depth, 2):
                        pairs = broadcast_pairs(COLUMN, buffer, 0, k)
                        sums = dot(sums, pairs, load(PAIR, strips, strip, k * lanes))
                        next_sums = dot(next_sums, pairs, load(PAIR, strips, strip + 1, k * lanes))
                    store(load(COLUMN, addend, i, next_j) + narrow(next_sums), out, i, next_j)
                    strip += 2
                else:
                    for k in range(0, depth, 2):
                        sums = dot(sums, broadcast_pairs(COLUMN, buffer, 0, k), load(PAIR, strips, strip, k * lanes))
                    strip += 1
                store(load(COLUMN, addend, i, j) + narrow(sums), out, i, j)

    return multiply


def can_pack(isa: Isa, y: View) -> bool:
    return y.rows % 2 == 0 and min(y.rows, y.cols) >= isa.lanes


def multiply_packed(program: Program, out: View, x: View, y: View, addend: View) -> None:
    """out = x @ y + addend, if `can_pack`. The addend is `out` itself, or lies apart from it."""
    lanes = program.isa.lanes
    for inner in even_spans(y.rows, BLOCK_DEPTH, 2):
        depth = inner.stop - inner.start
        for cols in even_spans(y.cols, BLOCK_BYTES // (2 * depth), 2 * lanes):
            with program.scope():
                buffer = program.scratch(TILE_ROWS, BLOCK_DEPTH).baked()
                # An odd number of cache lines in a strip spreads the strips over the cache's sets.
                strips = program.scratch(-(-(cols.stop - cols.start) // lanes), depth * lanes | 32)
                program.call(_pack(), strips, y.part(inner, cols), int(addend == out))
                for rows, height in halving_spans(x.rows, TILE_ROWS):
                    parts = out.part(rows, cols), addend.part(rows, cols), x.part(rows, inner)
                    program.call(_multiply(height), *parts, buffer, strips)
        addend = out
    program.count_product(x, y.cols)
