"""This module has the steps that handle secret values: sampling, encoding, decoding, comparing and selecting.

They are written for constant time, with arithmetic alone: no branch and no address depends on the data. Each matrix has
a row for each operation of the batch.
"""

import math

import numpy as np

from frodolab.params import NBAR, Params
from frodolab.program.elementwise import lanes_for
from frodolab.program.steps import Program
from frodolab.program.view import View
from frodolab.simd.compile.routine import Array, Body, routine
from frodolab.simd.isa import Isa
from frodolab.simd.ops import broadcast, count_less, count_less_sorted, load, store
from frodolab.simd.pairs import sum_lanes
from frodolab.simd.tile import Tile

_LARGEST_DRAW = 2**15 - 1  # of the 15 bits that are compared with the table
_WORTH_A_SEARCH = range(8, 16)  # table sizes for which a search in registers replaces the linear scan


@routine
def _sample(isa: Isa, entries: int, lanes: int) -> Body:
    VECTOR, TABLE = Tile(1, 1, lanes), Tile(entries, 1, lanes)

    def sample(out: Array, words: Array, table: Array) -> None:
        bounds = broadcast(TABLE, table, 0, 0)
        for i in range(out.shape[0]):
            for j in range(0, out.shape[1], lanes):
                r = load(VECTOR, words, i, j)
                e, negative = count_less(bounds, r >> 1), r & 1
                store((e ^ (0 - negative)) + negative, out, i, j)

    return sample


@routine
def _sample_by_search(isa: Isa) -> Body:
    VECTOR = Tile(1, 1, 32)

    def sample_by_search(out: Array, words: Array, table: Array) -> None:
        bounds = load(VECTOR, table, 0, 0)
        for i in range(out.shape[0]):
            for j in range(0, out.shape[1], 32):
                r = load(VECTOR, words, i, j)
                e, negative = count_less_sorted(bounds, r >> 1), r & 1
                store((e ^ (0 - negative)) + negative, out, i, j)

    return sample_by_search


def thresholds(p: Params) -> list[int]:
    """Return the entries of the CDF table that a draw can exceed, or else one that none can.

    No sample is larger in magnitude than the number of these entries.
    """
    return [entry for entry in p.table if entry < _LARGEST_DRAW] or [_LARGEST_DRAW]


def sample(program: Program, p: Params, out: View, words: View) -> None:
    """Write the steps for out = Sample(words). Each row must have a multiple of 8 words."""
    assert (out.rows, out.cols, out.cols % 8) == (words.rows, words.cols, 0)
    with program.stage("sample"):
        bounds, lanes = sorted(thresholds(p)), math.gcd(program.isa.lanes, out.cols)
        if lanes == 32 and len(bounds) in _WORTH_A_SEARCH:
            padded = np.array([bounds + [_LARGEST_DRAW] * (lanes - len(bounds))], np.uint16)
            program.call(_sample_by_search(), out, words, program.constant(padded))
        else:
            table = program.constant(np.array(bounds, np.uint16).reshape(-1, 1))
            program.call(_sample(table.rows, lanes), out, words, table)


@routine
def _add_encoded(isa: Isa, B: int, D: int) -> Body:
    def add_encoded(c: Array, mu: Array) -> None:
        for i in range(c.shape[0]):
            for row in range(NBAR):  # eight digits fill B bytes
                bits = waiting = read = 0
                for col in range(NBAR):
                    while waiting < B:
                        bits |= mu[i, row * B + read] << waiting
                        waiting += 8
                        read += 1
                    c[i, row * NBAR + col] += (bits & (1 << B) - 1) << D - B
                    bits >>= B
                    waiting -= B

    return add_encoded


def add_encoded(program: Program, p: Params, c: View, mu: View) -> None:
    """Write the step for c += Encode(mu)."""
    program.call(_add_encoded(p.B, p.D), c, mu)


@routine
def _decode(isa: Isa, B: int, D: int) -> Body:
    def decode(mu: Array, m: Array) -> None:
        for i in range(m.shape[0]):
            for row in range(NBAR):
                bits = waiting = written = 0
                for col in range(NBAR):
                    rounded = m[i, row * NBAR + col] + (1 << D - B - 1)
                    bits |= (rounded >> D - B & (1 << B) - 1) << waiting
                    waiting += B
                    while waiting >= 8:
                        mu[i, row * B + written] = bits
                        bits >>= 8
                        waiting -= 8
                        written += 1

    return decode


def decode(program: Program, p: Params, mu: View, m: View) -> None:
    """Write the step for mu = Decode(m)."""
    program.call(_decode(p.B, p.D), mu, m)


@routine
def _compare(isa: Isa, lanes: int) -> Body:
    VECTOR = Tile(1, 1, lanes)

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
                store(kept ^ ((kept ^ load(PIECE, s, i, j)) & broadcast(PIECE, masks, i, 0)), k, i, j)

    return select


def reject_unless_equal(program: Program, k: View, s: View, x: View, y: View) -> None:
    """Write the steps of implicit rejection: where a row of x differs from that of y, replace that row of k by s.

    `s` has a row for each operation, or one row for all. The mask passes through memory between two routines, so the
    compiler cannot know that it has only two values and turn it into a branch.
    """
    masks = program.scratch(k.rows, 1)
    program.call(_compare(lanes_for(program.isa, x.cast(2))), masks, x.cast(2), y.cast(2))
    program.call(_select(), k.cast(2), (s.repeat(k.rows) if s.rows == 1 else s).cast(2), masks)
