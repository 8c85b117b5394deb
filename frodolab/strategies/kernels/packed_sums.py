"""This module multiplies sums of blocks in the way of `packed.py`, which makes `tiled` and `mixed` fused leaves.

It follows Huang, Rice, Matthews and van de Geijn, 2017 ("Generating Families of Practical Fast Matrix Multiplication
Algorithms"). No sum makes a pass of its own through memory:

- The blocks of y are added up as they are packed into strips. For a prepared A, that happens once.
- The blocks of x are added up a few rows at a time, into a buffer in L1.
- Those rows of the product go from L1 to every block of the result that they belong to.
"""

import functools
from collections.abc import Callable
from typing import NamedTuple

from frodolab.program.preparation import preparation_of
from frodolab.program.steps import Program
from frodolab.program.sums import Sum
from frodolab.program.view import View, even_spans, halving_spans, round_up
from frodolab.simd.compile.routine import Array, Body, routine
from frodolab.simd.isa import Isa
from frodolab.simd.ops import broadcast, broadcast_pairs, load, prefetch, store, vacate_registers, zero_before, zeros
from frodolab.simd.pairs import dot, interleave, narrow, sum_pairs
from frodolab.simd.tile import Tile
from frodolab.strategies.kernels.blocks import (
    Share,
    add_up,
    fetch,
    fetch_a_line,
    hand_out,
    share_of,
    shared_by,
    tile_of_sum,
)
from frodolab.strategies.kernels.packed import BLOCK_BYTES, TILE_ROWS, pack_column_terms

_DEPTH = 672  # the most columns of x, rows of y and columns of y in a block
_PACKED_ROWS = 8  # rows of y that are added up at a time
_FEW_ROWS = 96  # with more rows of x, y leaves the caches between two products, and prefetching it pays
_AHEAD = 32  # rows of a strip that are prefetched, since a prepared A's strips come from L3 at first
_LINE = 32  # words in a cache line
_ROW_TERM = _DEPTH + _LINE  # the column of the buffer of x that holds Winograd's correction of each row


@routine
def _pack_sum(isa: Isa) -> Body:
    lanes = isa.lanes
    COLUMN, VECTOR = Tile(_PACKED_ROWS, 1, lanes), Tile(1, 1, lanes)

    def pack_sum(strips: Array, buffer: Array, y: Array, terms: Array, depth: int, is_cold: int) -> None:
        for k in range(0, depth, _PACKED_ROWS):
            count, common = shared_by(terms, _PACKED_ROWS, buffer.shape[1], k)
            for strip in range(common // lanes):
                if is_cold and strip * lanes % _LINE == 0:
                    fetch(COLUMN, y, y, terms, k + _PACKED_ROWS, strip * lanes)
                store(interleave(tile_of_sum(COLUMN, y, terms, count, k, strip * lanes)), strips, strip, k * lanes)
            add_up(COLUMN, VECTOR, _PACKED_ROWS, lanes, buffer, y, terms, k, common // lanes * lanes)
            for strip in range(common // lanes, strips.shape[0]):  # a ragged edge goes through the buffer
                store(interleave(load(COLUMN, buffer, 0, strip * lanes)), strips, strip, k * lanes)

    return pack_sum


@routine
def _multiply(isa: Isa, rows: int, is_mixed: bool) -> Body:
    lanes, in_pairs = isa.lanes, isa.registers >= 32 and not is_mixed
    SUMS, COLUMN, PAIR, VECTOR = Tile(rows, 2, lanes), Tile(rows, 1, lanes), Tile(1, 2, lanes), Tile(1, 1, lanes)
    # A burst of prefetches stalls a core with vectors of a whole line. Narrower loops have no issue slot for one.
    fetches_in_loop = lanes == _LINE
    fetches_x = not isa.has("row prefetching")  # on a Zen 3, these prefetches would cost 2 to 4%

    def multiply(
        out: Array, targets: Array, addend: Array, x: Array, terms: Array, strips: Array, column_terms: Array,
        buffer: Array, product: Array, first: int, stop: int,
    ) -> None:  # fmt: skip
        """Add the rows from `first` to `stop` of the product of x's `terms` and the strips to out's `targets`."""
        count, depth = strips.shape[0], max(buffer.shape[1], 4)  # so that LLVM drops the paths for empty loops
        third = max(depth // 3, 2)

        def one_strip(strip: int) -> None:
            sums = zeros(SUMS)
            for top in range(0, depth, 4):
                for k in (top, top + 2):  # unrolled, since the loop has few issue slots to spare
                    prefetch(VECTOR, strips, strip, (k + _AHEAD) * lanes)
                    sums = dot(sums, broadcast_pairs(COLUMN, buffer, 0, k), load(PAIR, strips, strip, k * lanes))
            store(narrow(sums), product, 0, strip * lanes)

        def two_strips(strip: int, share: Share) -> None:
            left = right = zeros(SUMS)
            for k in range(0, depth, 2):
                if fetches_in_loop:
                    fetch_a_line(VECTOR, share, k)
                pairs = broadcast_pairs(COLUMN, buffer, 0, k)
                left = dot(left, pairs, load(PAIR, strips, strip, k * lanes))
                right = dot(right, pairs, load(PAIR, strips, strip + 1, k * lanes))
            store(narrow(left), product, 0, strip * lanes)
            store(narrow(right), product, 0, (strip + 1) * lanes)

        def store_row_terms() -> None:
            """Store Winograd's correction of each row after that row in the buffer."""
            sums = zeros(COLUMN)
            for left in range(0, third, lanes):
                k = min(left, third - lanes)
                entries = zero_before(load(COLUMN, buffer, 0, k), left - k)
                sums = dot(sums, entries, load(COLUMN, buffer, 0, third + k))
            store(sum_pairs(sums), buffer, 0, _ROW_TERM)

        def mixed_strip(strip: int, share: Share) -> None:
            sums = zeros(SUMS)
            for k in range(0, third, 2):
                if fetches_in_loop:
                    fetch_a_line(VECTOR, share, k)
                y0, y1 = load(PAIR, strips, strip, k * lanes), load(PAIR, strips, strip, (third + k) * lanes)
                x0, x1 = broadcast_pairs(COLUMN, buffer, 0, k), broadcast_pairs(COLUMN, buffer, 0, third + k)
                sums = dot(sums, x0 + y1, x1 + y0)
                x2 = broadcast_pairs(COLUMN, buffer, 0, 2 * third + k)
                sums = dot(sums, x2, load(PAIR, strips, strip, (2 * third + k) * lanes))
            store(
                narrow(sums) - broadcast(COLUMN, buffer, 0, _ROW_TERM) - load(VECTOR, column_terms, strip, 0),
                product,
                0,
                strip * lanes,
            )

        def fetch_for(i: int, strip: int) -> None:
            """Prefetch the strip's tiles of the result, and if need be its share of the next rows of x."""
            j = strip * lanes
            if j % _LINE == 0:
                fetch(COLUMN, out, addend, targets, i, j + _LINE - 1)
            if fetches_x and (j + lanes) % _LINE == 0:
                while j < depth + _LINE - 1:
                    fetch(COLUMN, x, x, terms, i + rows, j)
                    j += count * lanes

        for i in range(first, stop, rows):
            add_up(COLUMN, VECTOR, rows, lanes, buffer, x, terms, i, 0)
            if is_mixed:
                store_row_terms()
            strip = 0
            while strip < count:
                done = min(strip + 1 + in_pairs, count)
                if not fetches_in_loop:
                    for each in range(strip, done):
                        fetch_for(i, each)
                share = share_of(
                    strip >> in_pairs, third if is_mixed else depth, out, addend, targets, x, terms, i, rows
                )
                vacate_registers()
                if is_mixed:
                    mixed_strip(strip, share)
                elif in_pairs and done - strip == 2:
                    two_strips(strip, share)
                else:
                    one_strip(strip)
                strip = done
            hand_out(COLUMN, VECTOR, rows, lanes, product, out, addend, targets, i)

    return multiply


class _Packed(NamedTuple):
    strips: View
    column_terms: View  # Winograd's correction of each column, if the kernel is mixed


def _buffer(program: Program, rows: int, cols: int) -> View:
    """Return room for a few rows of a sum, with a constant stride of an odd number of cache lines."""
    return program.scratch(rows, round_up(_DEPTH + 2 * _LINE, _LINE) | _LINE).columns(0, cols).fixed_stride()


def _pack(
    program: Program, room: Callable[[int, int], View], y: Sum, depth: int, is_mixed: bool, is_cold: bool = True
) -> _Packed:
    """Write the steps that add up y, pad it with zeros to that depth, and pack it into memory from `room`."""
    lanes = program.isa.lanes
    count = -(-y.cols // lanes)
    strips = room(count, round_up(depth, _PACKED_ROWS) * lanes | _LINE)
    buffer = _buffer(program, _PACKED_ROWS, count * lanes)
    program.call(_pack_sum(), strips, buffer, *y.table(program), depth, int(is_cold))
    program.cost.additions += y.additions
    if not is_mixed:
        return _Packed(strips, strips)
    pack_column_terms(program, terms := room(count, lanes), strips, depth // 3, y.cols)
    return _Packed(strips, terms)


def add_product(program: Program, out: Sum, x: Sum, y: Sum, *, mixed: bool) -> None:
    """Write the steps of out += x @ y, with the micro-kernel of `mixed` or else with that of `tiled`."""
    lanes, preparation = program.isa.lanes, preparation_of(program, y.terms[0].block)
    x = _summed_once(program, x)
    for inner in even_spans(y.rows, _DEPTH, 6 if mixed else 4):
        is_mixed = mixed and inner.stop - inner.start >= 3 * lanes
        depth = round_up(inner.stop - inner.start, 6 if is_mixed else 4)
        for cols in even_spans(y.cols, min(BLOCK_BYTES // (2 * depth), _DEPTH), 2 * lanes):
            if not (block := y.part(inner, cols)).terms:
                continue
            with program.scope():
                if preparation:
                    write = functools.partial(_pack, preparation.program, preparation.keep, block, depth, is_mixed)
                    packed = preparation.once(block, write)
                else:
                    packed = _pack(program, program.scratch, block, depth, is_mixed, is_cold=x.rows > _FEW_ROWS)
                terms = x.part(cols=inner)
                targets = out.part(slice(terms.rows), slice(cols.start, cols.start + block.cols))
                if targets.terms:
                    _multiply_block(program, targets, terms, packed, depth, is_mixed)


def _summed_once(program: Program, x: Sum) -> Sum:
    """Return x itself, or for blocks of a prepared A, their sum as the preparation keeps it."""
    preparation = preparation_of(program, x.terms[0].block)
    if not preparation or len(x.terms) == 1:
        return x

    def write() -> Sum:
        x.write(preparation.program, total := preparation.keep(x.rows, x.cols))
        return Sum.of(total)

    return preparation.once(x, write)


def _multiply_block(program: Program, out: Sum, x: Sum, y: _Packed, depth: int, is_mixed: bool) -> None:
    isa, addend = program.isa, out.addend

    def is_new(block: View) -> bool:
        has_whole_tiles = block.rows == x.rows and block.cols % isa.lanes == 0
        return addend is not None and addend.claim(program, block, can_read=has_whole_tiles)

    most_rows = TILE_ROWS if not is_mixed else 8 if isa.registers >= 32 else 4
    base, targets = out.table(program, is_new)
    buffers = _buffer(program, most_rows, depth), _buffer(program, most_rows, out.cols)
    operands = base, targets, addend.e if addend else base, *x.table(program), *y, *buffers
    for rows, height in halving_spans(x.rows, most_rows):
        program.call(_multiply(height, is_mixed), *operands, rows.start, rows.stop)
    entries, third = x.rows * out.cols, depth // 3 * is_mixed
    program.cost.multiplications += entries * (x.cols - third) + x.rows * third
    program.cost.additions += entries * (x.cols - 1) + (entries * (third + 2) + x.rows * third) * is_mixed
    program.cost.additions += x.additions + sum(block.size for _, block in out.terms)
