"""This module implements xoshiro128** 1.0, which is not cryptographic and is no part of FrodoKEM.

The code follows Algorithm 10 of the paper that proposed this generator for A, in FrodoKEM-640 on the ARM Cortex-M4.
"""

import struct

_MASK = 2**32 - 1


def _rotate(x: int, k: int) -> int:
    return (x << k | x >> 32 - k) & _MASK


def stream(seed: bytes, length: int) -> bytes:
    """Return `length` bytes of output from a 16-byte seed. The four state words and the outputs are little-endian."""
    s0, s1, s2, s3 = struct.unpack("<4I", seed)
    outputs = []
    for _ in range(0, length, 4):
        outputs.append(_rotate(s0 * 5 & _MASK, 7) * 9 & _MASK)  # version 1.1 reads s1 here
        t = s1 << 9 & _MASK
        s2 ^= s0
        s3 ^= s1
        s1 ^= s2
        s0 ^= s3
        s2 ^= t
        s3 = _rotate(s3, 11)
    return struct.pack(f"<{len(outputs)}I", *outputs)[:length]
