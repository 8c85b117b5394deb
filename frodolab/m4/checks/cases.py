"""Valid inputs for whole operations, with the reference's results. All share seedA, and so A."""

import contextlib
import functools
import hashlib
from collections.abc import Callable
from typing import NamedTuple

from frodolab.m4.checks.oracle import Oracle, Sampler, extreme_samplers
from frodolab.m4.emulator.operations import OUTPUTS
from frodolab.params import LEN_SEED_A, NBAR, Params
from frodolab.reference.drbg import record_coins, record_seeds
from frodolab.reference.matrices import Matrix

_SEARCHED_ENTRIES = 2**20  # an end of the sampler's range is at least one in 2^16 of them


class Case(NamedTuple):
    operation: str
    arguments: tuple[bytes, ...]
    expected: tuple[bytes, ...]
    remark: str = ""  # for a message


def case(p: Params, operation: str, *arguments: bytes, remark: str = "") -> Case:
    values = Oracle(p).run(operation, *arguments)
    return Case(operation, arguments, tuple(values[name] for name in OUTPUTS[operation]), remark)


@functools.lru_cache(maxsize=8)
def first_record(p: Params) -> list[Case]:
    """Return KeyGen, Encaps and Decaps of the first known-answer record."""
    keygen_coins, encaps_coins = record_coins(p, next(record_seeds()))
    keygen = case(p, "keygen", keygen_coins)
    pk, sk = keygen.expected
    encaps = case(p, "encaps", pk, encaps_coins)
    return [keygen, encaps, case(p, "decaps", sk, encaps.expected[0])]


def coins(p: Params, operation: str, index: int) -> bytes:
    """Return the coins of this index in an endless list. KeyGen's all end with the first record's z."""
    drawn = hashlib.shake_128(index.to_bytes(4, "little")).digest(p.length(f"{operation} coins"))
    return drawn[:-LEN_SEED_A] + first_record(p)[0].arguments[0][-LEN_SEED_A:] if operation == "keygen" else drawn


def key(p: Params, sampler: Sampler, s: bytes | None = None) -> tuple[bytes, bytes]:
    """Return (pk, sk) with S and E from `sampler`. No coins that anybody can find give such a key."""
    drawn = coins(p, "keygen", 0)
    values = Oracle(p, sampler).run("keygen", drawn if s is None else s + drawn[p.len_sec :])
    return values["pk"], values["sk"]


class _NoiseIsKnown(Exception):
    """It ends an algorithm before its first product."""


class _EndsOfRange(Oracle):
    """This oracle only notes which ends of the sampler's range occur in S and in E, or in S' and in E'."""

    def __init__(self, p: Params) -> None:
        super().__init__(p)
        self.least_word = 2 * (max((entry for entry in p.table if entry < 2**15 - 1), default=-1) + 1)
        self.signs: list[set[int]] = []

    def sample_matrix(self, r: list[int], columns: int) -> Matrix:
        self.signs.append({word & 1 for word in r if word >= self.least_word})
        if len(self.signs) == 2:
            raise _NoiseIsKnown
        return []


def _with_extreme_noise(p: Params, operation: str, arguments: Callable[[int], tuple[bytes, ...]]) -> list[Case]:
    """Search for a few coins that, between them, put both ends of the sampler's range into both noise matrices."""

    def ends(index: int) -> set[tuple[int, int]]:
        oracle = _EndsOfRange(p)
        with contextlib.suppress(_NoiseIsKnown):
            oracle.run(operation, *arguments(index))
        return {(matrix, sign) for matrix, signs in enumerate(oracle.signs) for sign in signs}

    candidates = {index: ends(index) for index in range(_SEARCHED_ENTRIES // (NBAR * p.n))}
    missing, chosen = set().union(*candidates.values()), []
    while missing:
        best = max(candidates, key=lambda index: len(candidates[index] & missing))
        missing -= candidates[best]
        chosen.append(case(p, operation, *arguments(best), remark=" with other coins"))
    return chosen


@functools.lru_cache(maxsize=8)
def other_secrets(p: Params) -> list[Case]:
    """Return cases in which S, E, S', E', mu and s differ from the first record's, and reach their extremes."""
    pk, _ = first_record(p)[0].expected
    cases = _with_extreme_noise(p, "keygen", lambda index: (coins(p, "keygen", index),))
    cases += _with_extreme_noise(p, "encaps", lambda index: (pk, coins(p, "encaps", index)))
    zeros, ones = (bytes([byte]) * p.length("encaps coins") for byte in (0x00, 0xFF))
    cases += [case(p, "encaps", pk, each, remark=f" with coins that are all {each[0]:#04x}") for each in (zeros, ones)]
    usual = coins(p, "encaps", 0)
    for (entries, sampler), drawn in zip(extreme_samplers(p).items(), (usual, ones, usual, zeros), strict=True):
        other_pk, sk = key(p, sampler, s=drawn[: p.len_sec])
        ct, _ = case(p, "encaps", other_pk, drawn).expected
        cases.append(case(p, "decaps", sk, ct, remark=f" with a key whose S is {entries}"))
    return cases
