"""This module computes the constants of AES (FIPS 197) and Keccak (FIPS 202) from their definitions."""

import functools

ROUNDS = 24  # of Keccak-f[1600]


def _double(a: int) -> int:
    """Multiply `a` by x in AES's field GF(2^8)."""
    return a << 1 ^ (0x11B if a & 0x80 else 0)


@functools.cache
def sbox() -> list[int]:
    """Return the 256 entries of the AES S-box."""
    powers = [1]  # of the generator x + 1
    for _ in range(254):
        powers.append(_double(powers[-1]) ^ powers[-1])
    inverses = {a: powers[-i] for i, a in enumerate(powers)} | {0: 0}
    spread = [b ^ b << 1 ^ b << 2 ^ b << 3 ^ b << 4 for b in map(inverses.__getitem__, range(256))]
    return [(b ^ b >> 8 ^ 0x63) & 0xFF for b in spread]


@functools.cache
def column_table(row: int, last: bool) -> list[int]:
    """Return the AES T-table for a row of the state: what each byte value adds to its column, as a 32-bit word.

    The table covers SubBytes and MixColumns, or only SubBytes for the `last` round. Row 0 is the word's lowest byte.
    """
    columns = [[s, 0, 0, 0] if last else [_double(s), s, s, _double(s) ^ s] for s in sbox()]
    return [int.from_bytes(bytes(column[-row:] + column[:-row]), "little") for column in columns]


@functools.cache
def round_constants() -> list[int]:
    """Return the constant that Keccak's iota step adds in each round."""
    constants, register = [0] * ROUNDS, 1
    for i in range(ROUNDS):
        for j in range(7):
            constants[i] |= (register & 1) << (2**j - 1)
            register = register << 1 ^ (0x171 if register & 0x80 else 0)
    return constants


@functools.cache
def rotations() -> dict[tuple[int, int], int]:
    """Return the rotation offset of Keccak's rho step for each lane (x, y)."""
    offsets, (x, y) = {(0, 0): 0}, (1, 0)
    for t in range(24):
        offsets[x, y] = (t + 1) * (t + 2) // 2 % 64
        x, y = y, (2 * x + 3 * y) % 5
    return offsets
