"""The steps that look at secret values: sampling, encoding, comparing and selecting.

They are arithmetic alone. No branch and no address depends on the data. Each matrix has a row for each operation.
"""

import numpy as np

from frodolab.params import NBAR, Params
from frodolab.simd.isa import Isa
from frodolab.simd.ops import broadcast, count_less, load, store
from frodolab.simd.pairs import sum_lanes
from frodolab.simd.program import Program
from frodolab.simd.routine import Array, Body, routine
from frodolab.simd.tile import Tile
from frodolab.simd.view import View


@routine
def _sample(isa: Isa, entries: int) -> Body:
    lanes, VECTOR, TABLE = isa.lanes, Tile(1, 1, isa.lanes), Tile(entries, 1, isa.lanes)

    def sample(out: Array, words: Array, table: Array) -> None:
        thresholds = broadcast(TABLE, table, 0, 0)
        for i in range(out.shape[0]):
            for j in range(0, out.shape[1], lanes):
                r = load(VECTOR, words, i, j)
                e, negative = count_less(thresholds, r >> 1), r & 1
                store((e ^ (0 - negative)) + negative, out, i, j)

    return sample


def sample(program: Program, p: Params, out: View, words: View) -> None:
    assert (out.rows, out.cols, out.cols % program.isa.lanes) == (words.rows, words.cols, 0)
    with program.stage("sample"):
        table = program.constant(np.array(p.table[:-1], np.uint16).reshape(-1, 1))  # nothing exceeds the last entry
        program.call(_sample(table.rows), out, words, table)


@routine
def _add_encoded(isa: Isa, B: int, D: int) -> Body:
    def add_encoded(c: Array, mu: Array) -> None:
        for i in range(c.shape[0]):
            for row in range(NBAR):  # eight digits fill B bytes
                digits = 0
                for byte in range(B):
                    digits |= mu[i, row * B + byte] << 8 * byte
                for col in range(NBAR):
                    c[i, row * NBAR + col] += (digits >> B * col & (1 << B) - 1) << D - B

    return add_encoded


def add_encoded(program: Program, p: Params, c: View, mu: View) -> None:
    """c += Encode(mu)"""
    program.call(_add_encoded(p.B, p.D), c, mu)


@routine
def _decode(isa: Isa, B: int, D: int) -> Body:
    def decode(mu: Array, m: Array) -> None:
        for i in range(m.shape[0]):
            for row in range(NBAR):
                digits = 0
                for col in range(NBAR):
                    digits |= ((m[i, row * NBAR + col] + (1 << D - B - 1)) >> D - B & (1 << B) - 1) << B * col
                for byte in range(B):
                    mu[i, row * B + byte] = digits >> 8 * byte

    return decode


def decode(program: Program, p: Params, mu: View, m: View) -> None:
    program.call(_decode(p.B, p.D), mu, m)


@routine
def _compare(isa: Isa) -> Body:
    lanes, VECTOR = isa.lanes, Tile(1, 1, isa.lanes)

    def compare(masks: Array, x: Array, y: Array) -> None:
        last = x.shape[1] - lanes
        for i in range(x.shape[0]):
            bits = load(VECTOR, x, i, last) ^ load(VECTOR, y, i, last)
            for j in range(0, last, lanes):
                bits |= load(VECTOR, x, i, j) ^ load(VECTOR, y, i, j)
            differing_lanes = sum_lanes((bits | (0 - bits)) >> 15)
            store(0 - ((0 - differing_lanes) >> 15), masks, i, 0)

    return compare


@routine
def _select(isa: Isa) -> Body:
    PIECE = Tile(1, 1, 4)

    def select(k: Array, s: Array, masks: Array) -> None:
        for i in range(k.shape[0]):
            for j in range(0, k.shape[1], 4):
                kept = load(PIECE, k, i, j)
                store(kept ^ ((kept ^ load(PIECE, s, 0, j)) & broadcast(PIECE, masks, i, 0)), k, i, j)

    return select


def reject_unless_equal(program: Program, k: View, s: View, x: View, y: View) -> None:
    """Replace a row of k by s wherever the rows of x and y differ.

    The mask passes through memory between two routines, so the compiler cannot know that it has only two values and
    turn it into a branch.
    """
    masks = program.scratch(k.rows, 1)
    program.call(_compare(), masks, x.cast(2), y.cast(2))
    program.call(_select(), k.cast(2), s.cast(2), masks)
