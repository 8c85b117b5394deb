"""Vector operations for numba kernels. The rest of this package compiles and caches frodolab's own.

A tile is a small matrix of vectors in registers. Its shape is a `Tile`, of constants. Tiles
support `+ - * & | ^ << >>` with each other and with integers, and broadcast like numpy. Nothing checks bounds.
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
