"""Plain loops, which numba vectorises; then tiles in registers, with two options.

frodolab check examples/in_numba.py:tiles
frodolab sweep rwcf "examples/in_numba.py:tiles(height=[4, 8], depth=[16, 64])" -n 640 --batches 1,4,16
"""

from numba import njit

import frodolab
from frodolab.simd import Tile, broadcast, load, native_lanes, store, zero_before, zeros


@njit
def add_rows(out, x, y):
    for i in range(x.shape[0]):
        for k in range(x.shape[1]):
            weight = x[i, k]
            for j in range(y.shape[1]):
                out[i, j] += weight * y[k, j]


rows = frodolab.strategy(add_rows, name="rows")


@frodolab.strategy
@njit
def tiles(out, x, y, *, height=8, depth=32):
    """`height` rows of the result stay in registers while `depth` rows of y go by."""
    lanes, cols = native_lanes(), y.shape[1]
    COLUMN, ROW = Tile(height, 1, lanes), Tile(1, 1, lanes)
    tiled_rows = x.shape[0] // height * height if cols >= lanes else 0
    for top in range(0, y.shape[0], depth):
        for i in range(0, tiled_rows, height):
            for left in range(0, cols, lanes):
                j = min(left, cols - lanes)  # a last tile that does not fit overlaps its neighbour
                sums = zeros(COLUMN)
                for k in range(top, min(top + depth, y.shape[0])):
                    sums += broadcast(COLUMN, x, i, k) * load(ROW, y, k, j)
                store(load(COLUMN, out, i, j) + zero_before(sums, left - j), out, i, j)
    add_rows(out[tiled_rows:], x[tiled_rows:], y)
