"""The random generator behind NIST's known-answer tests."""

from collections.abc import Iterator

from Crypto.Cipher import AES

from frodolab.errors import InputError, integer, octets
from frodolab.params import Params

LEN_SEED = 48
MASTER_SEED = bytes(range(LEN_SEED))


class DRBG:
    """AES-256 CTR_DRBG (SP 800-90A) without a derivation function."""

    def __init__(self, seed: bytes = MASTER_SEED) -> None:
        seed = octets("seed", seed)
        if len(seed) != LEN_SEED:
            raise InputError(f"seed must have {LEN_SEED} bytes, got {len(seed)}.")
        self._key, self._v = bytes(32), 0
        self._update(seed)

    def random_bytes(self, length: int) -> bytes:
        """One draw. Two draws differ from one of their joint length, because each ends with an update."""
        output = self._stream(integer("length", length, 0))
        self._update(bytes(LEN_SEED))
        return output

    def _stream(self, length: int) -> bytes:
        counters = bytearray()
        while len(counters) < length:
            self._v = (self._v + 1) % 2**128
            counters += self._v.to_bytes(16, "big")
        return AES.new(self._key, AES.MODE_ECB).encrypt(counters)[:length]

    def _update(self, data: bytes) -> None:
        state = bytes(a ^ b for a, b in zip(self._stream(LEN_SEED), data, strict=True))
        self._key, self._v = state[:32], int.from_bytes(state[32:], "big")


def record_seeds(master_seed: bytes = MASTER_SEED) -> Iterator[bytes]:
    """The `seed` of each record of a known-answer file, without end."""
    master = DRBG(master_seed)
    while True:
        yield master.random_bytes(LEN_SEED)


def record_coins(p: Params, seed: bytes) -> tuple[bytes, bytes]:
    """The coins that a record's seed gives to KeyGen and to Encaps."""
    drbg = DRBG(seed)
    return drbg.random_bytes(p.length("keygen coins")), drbg.random_bytes(p.length("encaps coins"))
