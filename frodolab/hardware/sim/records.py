"""An official record as requests to the whole core, with the reference's answers."""

import functools
import hashlib
import itertools
from typing import NamedTuple

from frodolab import reference
from frodolab.hardware.requests import MASK_SEED_BYTES, TITLES, Request
from frodolab.params import Params
from frodolab.reference.drbg import record_coins, record_seeds


class Case(NamedTuple):
    request: Request
    expected: list[bytes]
    rejected: bool = False

    @property
    def title(self) -> str:
        return TITLES[self.request.operation] + ", masked" * self.request.masked + ", rejecting" * self.rejected


@functools.lru_cache(maxsize=16)
def cases(p: Params, record: int = 0) -> list[Case]:
    """The three operations, a masked Decaps, and one of a ciphertext with its first bit flipped."""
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
