"""S'A with AES inside the loop, so that A never touches memory. It is the design of the built-in `columns`.

frodolab explain examples/fused.py:fused columns
"""

import numpy as np
from numba import njit

import frodolab
from frodolab import simd
from frodolab.simd import Tile, aes_last_rounds, aes_rounds, broadcast_blocks, load, native_lanes, store

BLOCK = Tile(1, 1, 8)


@njit
def round_keys(seed):
    keys = np.empty((11, 8), np.uint16)
    key, constant = load(BLOCK, seed.view(np.uint16).reshape(1, 8), 0, 0), 1
    for i in range(11):
        store(key, keys, i, 0)
        key = simd.aes_next_key(key, constant)
        constant = constant << 1 ^ (constant >> 7) * 0x11B
    return keys


@njit
def after_two_rounds(keys, count, word, step):
    """Of the blocks that have 0, step, 2 step, … in that word, and zeros elsewhere."""
    blocks = np.zeros((count, 8), np.uint16)
    for i in range(count):
        blocks[i, word] = i * step
    whitening, first_keys = load(BLOCK, keys, 0, 0), load(Tile(2, 1, 8), keys, 1, 0)
    for i in range(count):
        store(aes_rounds(load(BLOCK, blocks, i, 0) ^ whitening, first_keys), blocks, i, 0)
    return blocks


@frodolab.strategy(products="sa", generates="aes")
@njit
def fused(out, s, seed):
    """After two rounds, the block (i, j) is that of (i, 0) ^ (0, j) ^ (0, 0). So each costs only eight more."""
    n, lanes = out.shape[1], native_lanes()
    SUMS, COLUMN, PAIR = Tile(8, 2, lanes), Tile(8, 1, lanes), Tile(2, 1, lanes)
    VECTOR, KEYS = Tile(1, 1, lanes), Tile(4, 1, lanes)
    keys = round_keys(seed)
    down, across = after_two_rounds(keys, n + 4, 0, 1), after_two_rounds(keys, n // 8 + 4, 1, 8).reshape(1, -1)
    early, late = broadcast_blocks(KEYS, keys, 3, 0), broadcast_blocks(KEYS, keys, 7, 0)
    pairs, edge = np.empty((n // 2, 16), np.uint16), np.zeros((8, lanes), np.uint16)
    for i in range(0, s.shape[0], 8):
        pairs.view(np.uint32)[:] = s[i : i + 8].view(np.uint32).T  # what a step needs of S' now lies side by side
        for j in range(0, n, lanes):
            strip = load(VECTOR, across, 0, j) ^ broadcast_blocks(VECTOR, down, 0, 0)
            sums = simd.zeros(SUMS)
            # Three pairs of rows are under way at once, so that no instruction waits for the eight rounds.
            a = aes_last_rounds(aes_rounds(strip ^ broadcast_blocks(PAIR, down, 0, 0), early), late)
            halfway = aes_rounds(strip ^ broadcast_blocks(PAIR, down, 2, 0), early)
            for k in range(n // 2):
                weights = simd.flip(simd.broadcast_pairs(Tile(1, 8, lanes), pairs, 0, 16 * k))
                sums = simd.dot(sums, weights, simd.interleave(a))
                a = aes_last_rounds(halfway, late)
                halfway = aes_rounds(strip ^ broadcast_blocks(PAIR, down, 2 * k + 4, 0), early)
            if j + lanes <= n:
                store(load(COLUMN, out, i, j) + simd.narrow(sums), out, i, j)
            else:  # n is a multiple of 16, but a vector may have 32 lanes
                store(simd.narrow(sums), edge, 0, 0)
                out[i : i + 8, j:] += edge[:, : n - j]
