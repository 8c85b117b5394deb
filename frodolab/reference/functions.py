"""The supporting functions of the specification: SHAKE, Gen, Sample, Pack and Encode, and their inverses.

They are methods, so that a subclass can try out a fault in one of them.
"""

import hashlib
import struct

from Crypto.Cipher import AES
from Crypto.Hash import cSHAKE128, cSHAKE256

from frodolab.params import NBAR, Params, check_seed
from frodolab.reference import xoshiro
from frodolab.reference.matrices import Matrix, flatten, multiply, reshape, transpose


def split(data: bytes, *lengths: int) -> list[bytes]:
    """Cut off pieces of these lengths; the last piece is the rest."""
    pieces = []
    for length in lengths:
        pieces.append(data[:length])
        data = data[length:]
    return [*pieces, data]


class Functions:
    """The functions for one parameter set."""

    def __init__(self, p: Params) -> None:
        self.p = p

    def shake(self, data: bytes, length: int) -> bytes:
        return {128: hashlib.shake_128, 256: hashlib.shake_256}[self.p.shake](data).digest(length)

    def cshake(self, data: bytes, custom: int, length: int) -> bytes:
        """Round 1's hash. The customisation is a 16-bit number."""
        variant = cSHAKE128 if self.p.shake == 128 else cSHAKE256
        return bytes(variant.new(data, struct.pack("<H", custom)).read(length))

    def words(self, data: bytes) -> list[int]:
        """Read 16-bit little-endian words."""
        return list(struct.unpack(f"<{len(data) // 2}H", data))

    def multiply(self, X: Matrix, Y: Matrix) -> Matrix:
        return multiply(X, Y, self.p.q)

    def gen(self, seedA: bytes) -> Matrix:
        """The public n × n matrix A."""
        n, q = self.p.n, self.p.q
        if self.p.generator == "xoshiro":  # non-standard: one stream fills column after column
            check_seed(self.p, seedA)
            return transpose(reshape([c % q for c in self.words(xoshiro.stream(seedA, 2 * n * n))], n))
        return [[c % q for c in self.words(self.gen_row(seedA, i))] for i in range(n)]

    def gen_row(self, seedA: bytes, i: int) -> bytes:
        n = self.p.n
        if self.p.generator == "aes":
            blocks = b"".join(struct.pack("<HH12x", i, j) for j in range(0, n, 8))
            return AES.new(seedA, AES.MODE_ECB).encrypt(blocks)[: 2 * n]
        if self.p.generator == "cshake":  # Round 1
            return cSHAKE128.new(seedA, struct.pack("<H", 256 + i)).read(2 * n)
        return hashlib.shake_128(struct.pack("<H", i) + seedA).digest(2 * n)

    def sample(self, r: int) -> int:
        """One error term, a small signed integer, from a 16-bit word."""
        e = sum(t < r >> 1 for t in self.p.table)
        return -e if r & 1 else e

    def sample_matrix(self, r: list[int], columns: int) -> Matrix:
        return reshape([self.sample(word) for word in r], columns)

    def pack(self, C: Matrix) -> bytes:
        """D bits for each entry, row by row, most significant bit first."""
        bits = "".join(f"{c % self.p.q:0{self.p.D}b}" for c in flatten(C))
        return int(bits, 2).to_bytes(len(bits) // 8, "big")

    def unpack(self, b: bytes, columns: int) -> Matrix:
        bits, D = "".join(f"{byte:08b}" for byte in b), self.p.D
        return reshape([int(bits[i : i + D], 2) for i in range(0, len(bits), D)], columns)

    def encode(self, mu: bytes) -> Matrix:
        """Spread the B-bit digits of mu, lowest first, over the top bits of an 8 × 8 matrix."""
        B, D, k = self.p.B, self.p.D, int.from_bytes(mu, "little")
        return reshape([(k >> B * i) % 2**B * 2 ** (D - B) for i in range(NBAR * NBAR)], NBAR)

    def decode_entry(self, c: int) -> int:
        """The nearest digit; halves round up."""
        B, D = self.p.B, self.p.D
        return ((c + (1 << (D - B - 1))) >> (D - B)) % (1 << B)

    def decode(self, M: Matrix) -> bytes:
        k = sum(self.decode_entry(c) << self.p.B * i for i, c in enumerate(flatten(M)))
        return k.to_bytes(self.p.len_sec, "little")

    def store_secret(self, ST: Matrix) -> bytes:
        """Signed 16-bit little-endian words, also where q = 2^15."""
        return struct.pack(f"<{NBAR * self.p.n}h", *flatten(ST))

    def load_secret(self, data: bytes) -> Matrix:
        return reshape(struct.unpack(f"<{NBAR * self.p.n}h", data), self.p.n)
