"""A firmware against the reference, and against itself with other secrets."""

import functools
import warnings
from typing import NamedTuple

from frodolab import reference
from frodolab.m4.constant_time import leak
from frodolab.m4.cost import Cost
from frodolab.m4.operations import Done, Firmware
from frodolab.params import LEN_SEED_A, Params
from frodolab.reference.drbg import record_coins, record_seeds


class _Case(NamedTuple):
    operation: str
    arguments: tuple[bytes, ...]
    expected: tuple[bytes, ...]
    remark: str = ""


def _oracle(p: Params) -> reference.KEM:
    with warnings.catch_warnings(action="ignore"):  # the firmware's KEM has warned of a non-standard set
        return reference.KEM(p)


@functools.lru_cache(maxsize=8)
def _first_record(p: Params) -> list[_Case]:
    kem, (keygen_coins, encaps_coins) = _oracle(p), record_coins(p, next(record_seeds()))
    pk, sk = kem.keygen(keygen_coins)
    ct, ss = kem.encaps(pk, encaps_coins)
    return [
        _Case("keygen", (keygen_coins,), (pk, sk)),
        _Case("encaps", (pk, encaps_coins), (ct, ss)),
        _Case("decaps", (sk, ct), (ss,)),
    ]


@functools.lru_cache(maxsize=8)
def _other_secrets(p: Params) -> list[_Case]:
    """seedA stays the same. So not even the generator of A may go anywhere else."""

    def inverted(data: bytes) -> bytes:
        return bytes(byte ^ 0xFF for byte in data)

    kem, ((coins,), (pk, encaps_coins), (sk, ct)) = _oracle(p), (case.arguments for case in _first_record(p))
    other_coins, invalid = inverted(coins[:-LEN_SEED_A]) + coins[-LEN_SEED_A:], inverted(ct[:1]) + ct[1:]
    other_pk, other_sk = kem.keygen(other_coins)
    other_ct, other_ss = kem.encaps(other_pk, encaps_coins)
    return [
        _Case("keygen", (other_coins,), (other_pk, other_sk), " with other coins"),
        _Case("encaps", (pk, inverted(encaps_coins)), kem.encaps(pk, inverted(encaps_coins)), " with other coins"),
        _Case("decaps", (other_sk, other_ct), (other_ss,), " with another key"),
        _Case("decaps", (sk, invalid), (kem.decaps(sk, invalid),), " with an invalid ciphertext"),
    ]


def _right(firmware: Firmware, case: _Case) -> Done:
    done: Done = getattr(firmware, case.operation)(*case.arguments)
    for name, got, expected in zip(done.call.outputs, done.outputs, case.expected, strict=True):
        if wrong := [index for index, byte in enumerate(got) if byte != expected[index]]:
            first = wrong[0]
            what = f"{name}[{first}] is {got[first]:#04x}, expected {expected[first]:#04x}"
            extent = f"{len(wrong):,} of {len(got):,} bytes differ"
            advice = "`frodolab m4 run` checks a kernel's products one by one."
            raise firmware.failure(case.operation, f"is wrong{case.remark}: {what} ({extent}). {advice}")
    return done


def check(firmware: Firmware, constant_time: bool) -> list[Cost]:
    firsts = {case.operation: _right(firmware, case) for case in _first_record(firmware.p)}
    for case in _other_secrets(firmware.p) if constant_time else ():
        first, second = firsts[case.operation], _right(firmware, case)
        if place := leak((first.call, second.call), (first.outcome, second.outcome)):
            raise firmware.failure(case.operation, f"is not constant-time{case.remark}: {place}.")
    return [done.cost for done in firsts.values()]
