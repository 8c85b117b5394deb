"""Strassen with its additions fused into packing and write-back (Huang et al., "Strassen's Algorithm Reloaded").

Sums of blocks that go through memory cost more than a level saves. So y is cut into blocks whose seven packed sums
fit the level 2 cache. Twelve rows of x then pass all seven, while they and their part of the result are at hand.
"""

from dataclasses import dataclass

import numpy as np

from frodolab.matrix.source import Source, Stored
from frodolab.program.elementwise import copy
from frodolab.program.steps import Program
from frodolab.program.view import View, even_spans, halving_spans
from frodolab.simd.isa import Isa
from frodolab.simd.ops import broadcast_pairs, load, prefetch, store, zeros
from frodolab.simd.pairs import dot, interleave, narrow
from frodolab.simd.routine import Array, Body, routine
from frodolab.simd.tile import Tile
from frodolab.strategies.base import MANY_ROWS, KernelStrategy, Strategy
from frodolab.strategies.packed import TILE_ROWS
from frodolab.strategies.problem import Problem
from frodolab.strategies.recursion import fringes
from frodolab.strategies.schemes import STRASSEN, Table
from frodolab.strategies.tiled import Tiled

DEPTH = 704  # rows of y in a block
WIDTH = 256  # its columns


def _two_terms(table: Table) -> list[list[int]]:
    """For each product the block row, block column and coefficient of two terms. A missing second has coefficient 0."""
    terms = [[(*divmod(block, 2), factor % 2**16) for block, factor in enumerate(row) if factor] for row in table]
    return [[*first, *(others[0] if others else (*first[:2], 0))] for first, *others in terms]


@routine
def _pack_sums(isa: Isa) -> Body:
    lanes, PAIR = isa.lanes, Tile(2, 1, isa.lanes)

    def pack_sums(strips: Array, y: Array, v: Array) -> None:
        depth, cols, count = y.shape[0] // 2, y.shape[1] // 2, strips.shape[0] // 7
        for k in range(0, depth, 2):
            for r in range(7):
                k0, j0, k1, j1 = k + v[r, 0] * depth, v[r, 1] * cols, k + v[r, 3] * depth, v[r, 4] * cols
                for strip in range(count):
                    j = strip * lanes
                    prefetch(PAIR, y, k0 + 4, j0 + j)
                    pair = v[r, 2] * load(PAIR, y, k0, j0 + j) + v[r, 5] * load(PAIR, y, k1, j1 + j)
                    store(interleave(pair), strips, r * count + strip, k * lanes)

    return pack_sums


@routine
def _multiply(isa: Isa, rows: int) -> Body:
    lanes, step, VECTOR = isa.lanes, 2 if isa.registers >= 32 else 1, Tile(1, 1, isa.lanes)
    SUMS, COLUMN, PAIR, LINE = Tile(rows, 2, lanes), Tile(rows, 1, lanes), Tile(1, 2, lanes), Tile(1, 1, 32)

    def multiply(
        out: Array, addend: Array, x: Array, half: int, buffer: Array, strips: Array, w: Array, start: int
    ) -> None:
        """The matrices begin at the rows to do in their top halves, and the bottom halves lie `half` rows lower.

        If `start` is 1, the addend is first copied to the result.
        """
        depth, cols, count = x.shape[1] // 2, out.shape[1] // 2, strips.shape[0] // 7
        for i in range(0, x.shape[0], rows):
            for left in range(0, 4 * cols * start, lanes):
                top, j = i + left // (2 * cols) * half, left % (2 * cols)
                store(load(COLUMN, addend, top, j), out, top, j)
            for row in range(rows):  # the sums of M0 to M6, from one pass over the four blocks
                for left in range(0, depth, lanes):
                    k = min(left, depth - lanes)
                    x00, x01 = load(VECTOR, x, i + row, k), load(VECTOR, x, i + row, depth + k)
                    x10, x11 = load(VECTOR, x, i + row + half, k), load(VECTOR, x, i + row + half, depth + k)
                    store(x00 + x11, buffer, row, k)
                    store(x10 + x11, buffer, row + rows, k)
                    store(x00, buffer, row + 2 * rows, k)
                    store(x11, buffer, row + 3 * rows, k)
                    store(x00 + x01, buffer, row + 4 * rows, k)
                    store(x10 - x00, buffer, row + 5 * rows, k)
                    store(x01 - x11, buffer, row + 6 * rows, k)
            tile = 0
            for r in range(7):
                for strip in range(0, count, step):
                    # Each tile fetches one of the next rows, a little in every step, so that none has to wait.
                    ahead = i + rows + tile // 2 % rows + tile % 2 * half
                    tile += 1
                    sums = next_sums = zeros(SUMS)
                    for k in range(0, depth, 2):
                        if step == 2:  # a narrower tile has no issue slots to spare
                            prefetch(LINE, x, ahead, 2 * k)
                            prefetch(LINE, out, ahead, 4 * k)
                            prefetch(LINE, addend, ahead, 4 * k)
                        pairs = broadcast_pairs(COLUMN, buffer, r * rows, k)
                        sums = dot(sums, pairs, load(PAIR, strips, r * count + strip, k * lanes))
                        if step == 2:
                            next_sums = dot(next_sums, pairs, load(PAIR, strips, r * count + strip + 1, k * lanes))
                    product, next_product = narrow(sums), narrow(next_sums)
                    for t in range(0, 6 if w[r, 5] else 3, 3):
                        top, j, factor = i + w[r, t] * half, w[r, t + 1] * cols + strip * lanes, w[r, t + 2]
                        store(load(COLUMN, out, top, j) + factor * product, out, top, j)
                        if step == 2:
                            store(load(COLUMN, out, top, j + lanes) + factor * next_product, out, top, j + lanes)

    return multiply


@dataclass(frozen=True, repr=False)
class FusedStrassen(KernelStrategy):
    """One level of Strassen inside the tiles of `tiled`, with no sum or product stored in between."""

    name = "fused-strassen"

    @classmethod
    def worth_trying(cls, problem: Problem) -> list[Strategy]:
        return [cls()] if problem.rows >= MANY_ROWS else []

    def panel_height(self, rows: int) -> int:
        return DEPTH

    def kernel(self, program: Program, out: View, x: View, y: View) -> None:
        _multiply_add(program, out, x, y, out)

    def write_sa(self, program: Program, out: View, s: View, a: Source, e: View) -> None:
        if isinstance(a, Stored):
            _multiply_add(program, out, s, a.view, e)
        else:
            super().write_sa(program, out, s, a, e)


def _multiply_add(program: Program, out: View, x: View, y: View, addend: View) -> None:
    """out = x @ y + addend. Halves are an even number of vectors wide; `tiled` takes the columns that remain."""
    lanes = program.isa.lanes
    m, k, n = x.rows - x.rows % 2, x.cols - x.cols % 4, y.cols - y.cols % (4 * lanes)
    m, k, n = (m, k, n) if m and n and k >= 2 * lanes else (0, 0, 0)
    if addend != out:
        for rest in ((slice(m), slice(n, None)), (slice(m, None), slice(None))):
            copy(program, out.part(*rest), addend.part(*rest))
    if not m:
        Tiled().kernel(program, out, x, y)
        return
    v_terms, w_terms = (program.constant(np.array(_two_terms(table), np.uint16)) for table in (STRASSEN.v, STRASSEN.w))
    for cols in even_spans(n, WIDTH, 4 * lanes):
        for inner in even_spans(k, DEPTH, 4):
            with program.scope():
                block, source = y.part(inner, cols), addend if inner.start == 0 else out
                buffer = program.scratch(7 * TILE_ROWS, DEPTH // 2).baked()
                strips = program.scratch(7 * block.cols // (2 * lanes), block.rows // 2 * lanes | 32)
                program.call(_pack_sums(), strips, block, v_terms)
                for rows, height in halving_spans(m // 2, TILE_ROWS):
                    matrices = out.part(rows, cols), source.part(rows, cols), x.part(rows, inner)
                    program.call(_multiply(height), *matrices, m // 2, buffer, strips, w_terms, int(source != out))
                products = 7 * m * block.size // 8
                program.cost.multiplications += products
                program.cost.additions += products + (5 * (m * block.rows + block.size) + 5 * m * block.cols) // 4
    for fringe in fringes(out, x, y, m, k, n):
        Tiled().kernel(program, *fringe)
