"""This package provides vector operations for numba kernels. It also compiles and caches frodolab's own kernels.

A tile is a small matrix of vectors in registers. Its shape is a `Tile`, whose sizes are compile-time constants. Tiles
support `+ - * & | ^ << >>` with each other and with integers, and broadcast like numpy arrays. A word is 16 bits unless
another width is given.

The operations work only inside a compiled function, take their arguments by position, and do not check bounds. A call
from Python raises TypeError. Arguments of the wrong type or shape raise numba's TypingError during compilation.

Example:
    >>> import numba
    >>> import numpy as np
    >>> from frodolab.simd import Tile, load, store, sum_rows
    >>> @numba.njit
    ... def add_rows(out, x):
    ...     store(sum_rows(load(Tile(2, 1, 8), x, 0, 0)), out, 0, 0)
    >>> out = np.zeros((1, 8), np.uint16)
    >>> add_rows(out, np.arange(16, dtype=np.uint16).reshape(2, 8))
    >>> out.tolist()
    [[8, 10, 12, 14, 16, 18, 20, 22]]
"""

from frodolab.simd.aes import aes_last_rounds, aes_next_key, aes_rounds
from frodolab.simd.isa import native_lanes
from frodolab.simd.keccak import keccak_f1600
from frodolab.simd.ops import (
    broadcast,
    broadcast_blocks,
    broadcast_pairs,
    flip,
    load,
    load_transposed,
    prefetch,
    resize,
    store,
    store_transposed,
    sum_rows,
    zero_before,
    zeros,
)
from frodolab.simd.pairs import dot, interleave, narrow, sum_lanes, sum_pairs
from frodolab.simd.tile import Tile

__all__ = [
    "Tile",
    "aes_last_rounds",
    "aes_next_key",
    "aes_rounds",
    "broadcast",
    "broadcast_blocks",
    "broadcast_pairs",
    "dot",
    "flip",
    "interleave",
    "keccak_f1600",
    "load",
    "load_transposed",
    "narrow",
    "native_lanes",
    "prefetch",
    "resize",
    "store",
    "store_transposed",
    "sum_lanes",
    "sum_pairs",
    "sum_rows",
    "zero_before",
    "zeros",
]
