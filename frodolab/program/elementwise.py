"""This module writes steps that pass over whole matrices: clear, copy, mask, linear combination and transposition.

A row that is not a whole number of vectors ends with a vector that overlaps its neighbour. In a linear combination that
vector is computed first and stored last, so the step also works in place.
"""

import math
from collections.abc import Sequence
from typing import TypeAlias

from frodolab.program.steps import Program
from frodolab.program.view import View
from frodolab.simd.compile.routine import Array, Body, routine
from frodolab.simd.isa import Isa
from frodolab.simd.ops import load, load_transposed, store, zeros
from frodolab.simd.tile import Tile

Terms: TypeAlias = Sequence[tuple[int, View]]  # coefficients and matrices of one shape
_MOST_TERMS = 4  # in one pass; each number of terms is compiled on its own


def lanes_for(isa: Isa, view: View) -> int:
    """Return the lanes of the widest vector that fits in a row: the target's full width, 128 bits, or one entry."""
    return next(lanes for lanes in (2 * isa.lanes // view.itemsize, 16 // view.itemsize, 1) if lanes <= view.cols)


def _as_rows(*views: View) -> Sequence[View]:
    """Reshape each matrix to one long row if none has gaps, so that narrow matrices fill the vectors too."""
    if all(view.stride == view.cols * view.itemsize for view in views):
        return [view.reshape(1, view.size) for view in views]
    return views


@routine
def _clear(isa: Isa, lanes: int, bits: int) -> Body:
    VECTOR = Tile(1, 1, lanes, bits)

    def clear(out: Array) -> None:
        last = out.shape[1] - lanes
        for i in range(out.shape[0]):
            for j in range(0, last, lanes):
                store(zeros(VECTOR), out, i, j)
            store(zeros(VECTOR), out, i, last)

    return clear


def clear(program: Program, out: View) -> None:
    """Write the step that sets `out` to zero."""
    if out.size:
        [out] = _as_rows(out)
        program.call(_clear(lanes_for(program.isa, out), 8 * out.itemsize), out)


@routine
def _copy(isa: Isa, lanes: int, bits: int) -> Body:
    VECTOR = Tile(1, 1, lanes, bits)

    def copy(out: Array, source: Array, mask: int) -> None:
        last = out.shape[1] - lanes
        for i in range(out.shape[0]):
            for j in range(0, last, lanes):
                store(load(VECTOR, source, i, j) & mask, out, i, j)
            store(load(VECTOR, source, i, last) & mask, out, i, last)

    return copy


def copy(program: Program, out: View, source: View, mask: int = -1) -> None:
    """Write the step that computes out = source & mask."""
    assert (out.rows, out.cols, out.itemsize) == (source.rows, source.cols, source.itemsize)
    if out.size:
        out, source = _as_rows(out, source)
        program.call(_copy(lanes_for(program.isa, out), 8 * out.itemsize), out, source, mask)


def reduce(program: Program, out: View, q: int) -> None:
    """Write the step that reduces `out` in place modulo q, a power of two. For q = 2^16 no step is needed."""
    if q < 2**16:
        copy(program, out, out, q - 1)


@routine
def _combine(isa: Isa, lanes: int) -> Body:
    VECTOR = Tile(1, 1, lanes)

    def combine(out: Array, coefficients: tuple[int, ...], terms: tuple[Array, ...]) -> None:
        def total(i: int, j: int) -> Array:
            result = zeros(VECTOR)
            for t in range(len(terms)):
                result += coefficients[t] * load(VECTOR, terms[t], i, j)
            return result

        last = out.shape[1] - lanes
        for i in range(out.shape[0]):
            edge = total(i, last)
            for j in range(0, last, lanes):
                store(total(i, j), out, i, j)
            store(edge, out, i, last)

    return combine


def combine_steps(terms: int) -> int:
    """Return how many steps `combine` writes for that many terms."""
    return max(math.ceil((terms - 1) / (_MOST_TERMS - 1)), 1)


def combine(program: Program, out: View, terms: Terms) -> None:
    """Write the steps that set `out` to the sum of the terms, each a coefficient times a matrix.

    `out` itself may be one of the first `_MOST_TERMS` matrices, which are read in the first pass.
    """
    now, later = terms[:_MOST_TERMS], terms[_MOST_TERMS:]
    target, *views = _as_rows(out, *(view for _, view in now))
    program.call(_combine(lanes_for(program.isa, target)), target, [coefficient for coefficient, _ in now], views)
    program.cost.additions += (len(now) - 1) * out.size
    if later:
        combine(program, out, [(1, out), *later])


@routine
def _transpose(isa: Isa, side: int, lanes: int) -> Body:
    BLOCK = Tile(side, 1, lanes)

    def transpose(out: Array, source: Array) -> None:
        rows, cols = source.shape
        for left in range(0, cols, side):
            j = min(left, cols - side)
            for top in range(0, rows, lanes):
                i = min(top, rows - lanes)
                store(load_transposed(BLOCK, source, i, j), out, j, i)

    return transpose


def transpose(program: Program, out: View, source: View) -> None:
    """Write the step that stores the transpose of `source` in `out`."""
    assert (out.rows, out.cols) == (source.cols, source.rows)
    side, lanes = (8, lanes_for(program.isa, out)) if min(out.rows, out.cols) >= 8 else (1, 1)
    program.call(_transpose(side, lanes), out, source)
