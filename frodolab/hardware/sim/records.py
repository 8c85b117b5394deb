"""This module turns an official known-answer record into requests to the core, with the reference's outputs."""

import functools
import hashlib
import itertools
from typing import NamedTuple

from frodolab import reference
from frodolab.hardware.requests import MASK_SEED_BYTES, TITLES, Request
from frodolab.params import Params
from frodolab.reference.drbg import record_coins, record_seeds


class Case(NamedTuple):
    """A Case holds a request to the core, and the outputs that the reference gives for it."""

    request: Request
    expected: list[bytes]
    rejected: bool = False

    @property
    def title(self) -> str:
        return TITLES[self.request.operation] + ", masked" * self.request.masked + ", rejecting" * self.rejected


@functools.lru_cache(maxsize=16)
def cases(p: Params, record: int = 0) -> list[Case]:
    """Return five cases for a record: KeyGen, Encaps, Decaps, masked Decaps, and Decaps of an invalid ciphertext.

    The invalid ciphertext is the record's with its first bit flipped.
    """
    kem, seed = reference.KEM(p), next(itertools.islice(record_seeds(), record, None))
    keygen_coins, encaps_coins = record_coins(p, seed)
    pk, sk = kem.keygen(keygen_coins)
    ct, ss = kem.encaps(pk, encaps_coins)
    invalid, mask_seed = bytes([ct[0] ^ 0x80]) + ct[1:], hashlib.shake_128(seed).digest(MASK_SEED_BYTES)
    return [
        Case(Request(p, "keygen", keygen_coins), [pk, sk]),
        Case(Request(p, "encaps", pk + encaps_coins), [ct, ss]),
        Case(Request(p, "decaps", sk + ct), [ss]),
        Case(Request(p, "decaps", sk + ct + mask_seed, masked=True), [ss]),
        Case(Request(p, "decaps", sk + invalid), [kem.decaps(sk, invalid)], rejected=True),
    ]
