"""The FrodoKEM parameter sets. Lengths are in bytes."""

import re
from dataclasses import dataclass
from functools import cached_property

from frodolab.errors import InputError, InputTypeError, octets, unknown

__all__ = ["NAMES", "Params", "lookup"]

NBAR = 8
LEN_SEED_A = 16


@dataclass(frozen=True)
class Params:
    """One parameter set, in the symbols of the specification."""

    name: str
    n: int
    D: int  # q = 2^D
    B: int  # bits of the message in each matrix entry
    len_sec: int  # s, mu, k, pkh and ss
    len_se: int
    len_salt: int
    generator: str  # of A: "aes" or "shake"
    shake: int  # the hash is SHAKE128 or SHAKE256
    table: tuple[int, ...]  # the sampler's cumulative distribution

    @property
    def q(self) -> int:
        return 1 << self.D

    @property
    def len_c1(self) -> int:
        return self.D * self.n * NBAR // 8

    @property
    def len_c2(self) -> int:
        return self.D * NBAR * NBAR // 8

    @cached_property
    def _lengths(self) -> dict[str, int]:
        pk = LEN_SEED_A + self.len_c1
        return {
            "pk": pk,
            "sk": self.len_sec + pk + 2 * self.n * NBAR + self.len_sec,
            "ct": self.len_c1 + self.len_c2 + self.len_salt,
            "ss": self.len_sec,
            "keygen coins": self.len_sec + self.len_se + LEN_SEED_A,
            "encaps coins": self.len_sec + self.len_salt,
        }

    def length(self, field: str) -> int:
        """The length of "pk", "sk", "ct", "ss", "keygen coins" or "encaps coins"."""
        try:
            return self._lengths[field]
        except KeyError:
            raise unknown("field", field, self._lengths) from None

    def __str__(self) -> str:
        return self.name


# n, D, B, len_sec, SHAKE, table: draft-longa-cfrg-frodokem-03.
_LEVELS = (
    (640, 15, 2, 16, 128, (4643, 13363, 20579, 25843, 29227, 31145, 32103, 32525, 32689, 32745, 32762, 32766, 32767)),
    (976, 16, 3, 24, 256, (5638, 15915, 23689, 28571, 31116, 32217, 32613, 32731, 32760, 32766, 32767)),
    (1344, 16, 4, 32, 256, (9142, 23462, 30338, 32361, 32725, 32765, 32767)),
)

SETS = tuple(
    Params(f"{family}-{n}-{generator.upper()}", n, D, B, sec, se * sec, salt * sec, generator, shake, table)
    for family, se, salt in (("FrodoKEM", 2, 2), ("eFrodoKEM", 1, 0))
    for n, D, B, sec, shake, table in _LEVELS
    for generator in ("aes", "shake")
)
NAMES = tuple(p.name for p in SETS)
SIZES = tuple(level[0] for level in _LEVELS)


def _fold(name: str) -> str:
    return re.sub(r"[-_\s]", "", name).lower()


_BY_NAME = {_fold(p.name): p for p in SETS}


def lookup(name: str | Params) -> Params:
    """The set of that name, in any letter case, with or without `-` and `_`."""
    if isinstance(name, Params):
        return name
    if not isinstance(name, str):
        raise InputTypeError(f"A parameter set is a name such as {NAMES[0]!r}, got {name!r}.")
    if _fold(name) not in _BY_NAME:
        raise unknown("parameter set", name, NAMES)
    return _BY_NAME[_fold(name)]


def checked(p: Params, field: str, value: object, label: str | None = None) -> bytes:
    """`value` as the bytes of `field`. The error for a wrong length says what that length would fit."""
    data = octets(label or field, value)
    if len(data) != p._lengths[field]:
        raise InputError(
            f"{label or field} must have {p.length(field)} bytes for {p}, got {len(data)}.{_fits(p, field, len(data))}"
        )
    return data


def _fits(p: Params, field: str, length: int) -> str:
    others = [other for other in SETS if other.generator == p.generator and other.length(field) == length]
    if others:
        hint = f" That length fits {' and '.join(other.name for other in others)}."
        if all(other.n == p.n for other in others):
            hint += " Salted FrodoKEM and ephemeral eFrodoKEM differ, although both have been called FrodoKEM."
        return hint
    for other in (p, *SETS):
        for swapped in ("pk", "sk", "ct"):
            if other.generator == p.generator and other.length(swapped) == length:
                return f" That is the length of the {swapped} of {other}."
    return ""
