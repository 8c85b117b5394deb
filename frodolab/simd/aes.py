"""This module applies AES rounds (FIPS 197) to every 128-bit block of a tile of 16-bit words.

Without AES instructions the rounds use lookup tables. That leaks the key through the cache, and is acceptable only
because FrodoKEM's AES key, seedA, is public.
"""

import functools

from llvmlite import ir

from frodolab.constants import column_table
from frodolab.simd.ops import Defined
from frodolab.simd.tile import I32, Emitter, Grid, Tile, Value, common_shape, expect, operation, pick


def _table_round(e: Emitter, block: Value, last: bool) -> Value:
    before = e.recast(block, 32)
    after = ir.Constant(before.type, None)
    for column in range(4):
        terms = []
        for row in range(4):
            word = e.ir.extract_element(before, I32((column + row) % 4))
            byte = e.ir.and_(e.ir.lshr(word, I32(8 * row)), I32(0xFF))
            terms.append(e.ir.load(e.table_entry(f"aes_table_{row}_{last}", I32, column_table(row, last), byte)))
        after = e.ir.insert_element(after, functools.reduce(e.ir.xor, terms), I32(column))
    return after


def _arm_round(e: Emitter, block: Value, last: bool) -> Value:
    """Emit a round without its key addition, using ARM's instructions.

    ARM adds the round key first and x86 adds it last, so aese gets a key of zero. LLVM then folds the previous round's
    key addition into it.
    """
    state = e.recast(block, 8)
    state = e.intrinsic("llvm.aarch64.crypto.aese", state.type, state, ir.Constant(state.type, None))
    return state if last else e.intrinsic("llvm.aarch64.crypto.aesmc", state.type, state)


def _round(e: Emitter, state: Value, key: Value, last: bool) -> Value:
    lanes = state.type.count
    widest = 8 if not e.features >= {"aes", "vaes"} else 32 if "avx512f" in e.features else 16
    if lanes > widest:
        pieces = zip(e.split(state, widest), e.split(key, widest), strict=True)
        return e.join([_round(e, piece, piece_of_key, last) for piece, piece_of_key in pieces])
    if "aes" in e.features and "neon" not in e.features:
        name = "llvm.x86.aesni.aesenc" + ("last" if last else "") + (f".{16 * lanes}" if lanes > 8 else "")
        state, key = e.recast(state, 64), e.recast(key, 64)
        return e.recast(e.intrinsic(name, state.type, state, key), 16)
    unkeyed = _arm_round if "aes" in e.features else _table_round
    return e.ir.xor(e.recast(unkeyed(e, state, last), 16), key)


def _rounds(state: Tile, keys: Tile, finish: bool) -> Defined:
    expect(common_shape(state, keys.but(rows=1)) == state, f"{keys} are not round keys for {state}")

    def emit(e: Emitter, grid: Grid, schedule: Grid) -> Grid:
        for i in range(keys.rows):
            last = finish and i == keys.rows - 1
            grid = [[_round(e, block, pick(schedule, i, v), last) for v, block in enumerate(row)] for row in grid]
        return grid

    return state, emit


@operation
def aes_rounds(state: Tile, keys: Tile) -> Defined:
    """Apply one full AES round for each row of `keys` to every 128-bit block of `state`.

    Args:
        state: A tile of 16-bit words, in which every eight lanes are a block. The caller XORs in the initial round key.
        keys: A tile with a round key in each row. Each row must broadcast to the shape of `state`.

    Returns:
        The state after those rounds.
    """
    return _rounds(state, keys, finish=False)


@operation
def aes_last_rounds(state: Tile, keys: Tile) -> Defined:
    """Apply the final AES rounds, one for each row of `keys`. The last of them omits MixColumns.

    Args:
        state: A tile of 16-bit words, in which every eight lanes are a block.
        keys: A tile with a round key in each row. Each row must broadcast to the shape of `state`.

    Returns:
        The encrypted blocks, in the shape of `state`.
    """
    return _rounds(state, keys, finish=True)


@operation
def aes_next_key(key: Tile, constant: Value) -> Defined:
    """Compute one step of the AES-128 key schedule.

    Args:
        key: A round key, of the shape `Tile(1, 1, 8)`.
        constant: The round constant (Rcon) of the next key, as an integer: 1, 2, 4 and so on.

    Returns:
        The next round key, of the same shape.
    """
    expect(key == Tile(1, 1, 8), f"expected one block, got {key}")

    def emit(e: Emitter, grid: Grid, rcon: Value) -> Grid:
        # With RotWord of the last word in all four columns, ShiftRows does nothing and a last round is SubWord.
        octets = e.recast(grid[0][0], 8)
        rotated = e.recast(e.shuffle(octets, octets, [13, 14, 15, 12] * 4), 16)
        substituted = _round(e, rotated, e.recast(e.splat(e.ir.trunc(rcon, I32), 4), 16), last=True)
        words = e.recast(grid[0][0], 32)
        for shifted in ([4, 0, 1, 2], [4, 4, 0, 1]):
            words = e.ir.xor(words, e.shuffle(words, ir.Constant(words.type, None), shifted))
        return [[e.ir.xor(e.recast(words, 16), substituted)]]

    return key, emit
