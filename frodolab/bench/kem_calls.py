"""Whole KEM operations as calls to time. Each is checked before it is handed out."""

import functools
import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from frodolab import reference
from frodolab.batch.kem import KEM
from frodolab.errors import CheckError
from frodolab.params import Params


class _Record(NamedTuple):
    keygen_coins: bytes
    pk: bytes
    sk: bytes
    coins: list[bytes]
    cts: list[bytes]
    secrets: list[bytes]


@functools.cache
def _from_reference(p: Params) -> _Record:
    rng, kem = np.random.default_rng(p.n), reference.KEM(p)
    keygen_coins, coins = rng.bytes(p.length("keygen coins")), rng.bytes(p.length("encaps coins"))
    pk, sk = kem.keygen(keygen_coins)
    ct, ss = kem.encaps(pk, coins)
    return _Record(keygen_coins, pk, sk, [coins], [ct], [ss])


@functools.lru_cache(maxsize=1)
def _expected(p: Params, batch: int) -> _Record:
    """The reference makes the first ciphertext. It is too slow for the others, so single calls with RWCF make them."""
    first, rng, kem = _from_reference(p), np.random.default_rng(batch), KEM(p, "rwcf")
    coins = [rng.bytes(p.length("encaps coins")) for _ in range(batch - 1)]
    key = kem.prepare(first.pk)
    others = [kem.encaps(key, each) for each in coins]
    cts, secrets = [ct for ct, _ in others], [ss for _, ss in others]
    return first._replace(coins=first.coins + coins, cts=first.cts + cts, secrets=first.secrets + secrets)


def checked_call(
    kem: KEM, operation: str, batch: int, *, prepared: bool = False, threads: int = 1
) -> Callable[[], Any]:
    """`batch` operations as a user would call them, with coins from the operating system."""
    known = _expected(kem.params, batch)
    pk, sk = (kem.prepare(known.sk),) * 2 if prepared else (known.pk, known.sk)
    call: Callable[..., Any]
    if operation == "keygen":
        correct = kem.keygen(known.keygen_coins) == (known.pk, known.sk)
        call = kem.keygen if batch == 1 else lambda: [kem.keygen() for _ in range(batch)]
    elif (operation, batch) == ("encaps", 1):
        call = functools.partial(kem.encaps, pk)
        correct = call(known.coins[0]) == (known.cts[0], known.secrets[0])
    elif batch == 1:
        call = functools.partial(kem.decaps, sk, known.cts[0])
        correct = call() == known.secrets[0]
    elif operation == "encaps":
        call = _quiet(functools.partial(kem.encaps_batch, pk, batch, threads=threads))
        correct = call(coins=known.coins) == (known.cts, known.secrets)
    else:
        call = _quiet(functools.partial(kem.decaps_batch, sk, known.cts, threads=threads))
        correct = call() == known.secrets
    if not correct:
        raise CheckError(f"{kem} gave a wrong result in {operation}, so it was not timed.")
    return call


def _quiet(call: Callable[..., Any]) -> Callable[..., Any]:
    """A benchmark's key protects nothing, so it may serve any number of ciphertexts."""

    def quiet(**options: Any) -> Any:
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            return call(**options)

    return quiet
