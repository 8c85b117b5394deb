"""Vector operations for numba kernels. The rest of this package compiles and caches frodolab's own.

A tile is a small matrix of vectors in registers. Its shape is a `Tile`, made outside the compiled function. Tiles
support `+ - * & | ^ << >>` with each other and with integers, and broadcast like numpy. Nothing checks bounds.
"""

from frodolab.simd.isa import native_lanes
from frodolab.simd.ops import broadcast, broadcast_pairs, flip, load, prefetch, store, sum_rows, zero_before, zeros
from frodolab.simd.pairs import dot, interleave, narrow, sum_lanes, sum_pairs
from frodolab.simd.tile import Tile

__all__ = [
    "Tile",
    "broadcast",
    "broadcast_pairs",
    "dot",
    "flip",
    "interleave",
    "load",
    "narrow",
    "native_lanes",
    "prefetch",
    "store",
    "sum_lanes",
    "sum_pairs",
    "sum_rows",
    "zero_before",
    "zeros",
]
