"""The round of Keccak-f[1600] (FIPS 202), on one independent state in each lane of a tile of 25 rows."""

import functools
import itertools

from llvmlite import ir

from frodolab.constants import ROUNDS, rotations, round_constants
from frodolab.simd.ops import Defined
from frodolab.simd.tile import I32, I64, Emitter, Grid, Tile, Value, expect, operation

ROUNDS_PER_STEP = 2


def _rotate(e: Emitter, a: Value, bits: int) -> Value:
    amount = ir.Constant(a.type, [bits] * a.type.count)
    return e.intrinsic(f"llvm.fshl.v{a.type.count}i64", a.type, a, a, amount)


def _xor3(e: Emitter, a: Value, b: Value, c: Value) -> Value:
    """b ^ c is shared by five callers, which would keep LLVM from using the three-input instruction."""
    if "avx512vl" in e.features and a.type.count in (2, 4, 8):
        return e.intrinsic(f"llvm.x86.avx512.pternlog.q.{64 * a.type.count}", a.type, a, b, c, I32(0x96))
    return e.ir.xor(a, e.ir.xor(b, c))


def _round(e: Emitter, state: list[Value], index: Value) -> list[Value]:
    parity = [_xor3(e, _xor3(e, *state[x:15:5]), state[x + 15], state[x + 20]) for x in range(5)]
    turned = functools.cache(lambda x: _rotate(e, parity[(x + 1) % 5], 1))
    theta = functools.cache(lambda x, y: _xor3(e, state[x + 5 * y], parity[x - 1], turned(x)))
    if state[0].type.count == 8:  # column by column nothing spills, which pays where spills are 64 bytes
        for x, y in itertools.product(range(5), repeat=2):
            theta(x, y)
    result = []
    for y in range(5):  # a plane at a time keeps few values alive
        plane = []
        for x in range(5):
            from_x, from_y = (x + 3 * y) % 5, x  # pi
            plane.append(_rotate(e, theta(from_x, from_y), rotations()[from_x, from_y]))  # rho
        result += [e.ir.xor(plane[x], e.ir.and_(e.ir.not_(plane[(x + 1) % 5]), plane[(x + 2) % 5])) for x in range(5)]
    iota = e.table("keccak_round_constants", I64, round_constants(), index)
    return [e.ir.xor(result[0], e.splat(iota, result[0].type.count)), *result[1:]]


@operation
def keccak_rounds(state: Tile, first: Value) -> Defined:
    """ROUNDS_PER_STEP rounds, from round number `first` on."""
    expect(state == Tile(25, 1, state.lanes, 64), f"expected 25 rows of 64-bit lanes, got {state}")

    def emit(e: Emitter, grid: Grid, index: Value) -> Grid:
        words = [row[0] for row in grid]
        for i in range(ROUNDS_PER_STEP):
            words = _round(e, words, e.ir.add(index, I64(i)))
        return [[word] for word in words]

    return state, emit


@operation
def keccak_f1600(state: Tile) -> Defined:
    """The whole permutation. Row x + 5y of the tile is that word of the states."""
    expect(state == Tile(25, 1, state.lanes, 64), f"expected 25 rows of 64-bit lanes, got {state}")

    def emit(e: Emitter, grid: Grid) -> Grid:
        words = [row[0] for row in grid]
        for index in range(ROUNDS):
            words = _round(e, words, I64(index))
        return [[word] for word in words]

    return state, emit
