"""Another implementation of FrodoKEM, in a shared library with NIST's signatures.

Names do not say which scheme a library has: "FrodoKEM" has meant both the salted and the ephemeral one, and the
official symbols omit the generator. So each set of functions is identified by whose ciphertexts it makes.
"""

import contextlib
import ctypes
import functools
import itertools
import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from typing import NamedTuple

from frodolab.batch.kem import KEM
from frodolab.errors import CheckError, InputError
from frodolab.isolation import step
from frodolab.params import SETS, SIZES, Params

PATTERNS = (
    "OQS_KEM_frodokem_{n}_{gen}_{op}",
    "OQS_KEM_efrodokem_{n}_{gen}_{op}",
    "crypto_kem_{op}_Frodo{n}",
    "crypto_kem_{op}_eFrodo{n}",
    "PQCLEAN_FRODOKEM{n}{GEN}_OPT_crypto_kem_{op}",
    "PQCLEAN_FRODOKEM{n}{GEN}_CLEAN_crypto_kem_{op}",
    "peer_{n}_{gen}_{op}",
    "crypto_kem_{op}",
)
_OPERATIONS = (("keypair", "encaps", "decaps"), ("keypair", "enc", "dec"), ("keygen", "encaps", "decaps"))
_ROOM = 2**17  # bytes in every buffer: more than any key, so that a wrong guess of the set overruns nothing
PATIENCE = 20  # seconds for one call


class Peer:
    """Three functions that have been seen to interoperate with ours in both directions."""

    def __init__(self, library: ctypes.CDLL, symbols: tuple[str, ...]) -> None:
        self.symbols, self.path = symbols, library._name
        self._pk, self._sk, self._ct, self._ss = buffers = [ctypes.create_string_buffer(_ROOM) for _ in range(4)]
        pk, sk, ct, ss = buffers
        self.calls: dict[str, Callable[[], int]] = {
            "keygen": functools.partial(library[symbols[0]], pk, sk),
            "encaps": functools.partial(library[symbols[1]], ct, ss, pk),
            "decaps": functools.partial(library[symbols[2]], ss, ct, sk),
        }
        self.params = self._identify()
        self._accept_ours()

    def _call(self, operation: str) -> None:
        symbol = self.symbols[list(self.calls).index(operation)]
        with step(f"The library's {symbol}", PATIENCE):
            if status := self.calls[operation]():
                raise CheckError(f"The library's {symbol} returned {status}, not 0.")

    def _identify(self) -> Params:
        """The set under which we decapsulate its ciphertext, with its key, to its secret."""
        self._call("keygen")
        self._call("encaps")
        written = len(self._pk.raw.rstrip(b"\0"))
        for p in SETS:
            sk, ct = self._sk.raw[: p.length("sk")], self._ct.raw[: p.length("ct")]
            if abs(written - p.length("pk")) < 16 and KEM(p).decaps(sk, ct) == self._ss.raw[: p.len_sec]:
                return p
        raise CheckError(
            f"The library's {self.symbols[1]} does not interoperate with any of the twelve parameter sets."
        )

    def _accept_ours(self) -> None:
        kem = KEM(self.params)
        pk, sk = kem.keygen()
        ct, ss = kem.encaps(pk)
        invalid = bytes([ct[0] ^ 0x80]) + ct[1:]
        self._pk.raw, self._sk.raw = pk, sk
        # The valid ciphertext comes last, so that the timed calls find it in the buffer.
        for kind, ciphertext, secret in (("an invalid", invalid, kem.decaps(sk, invalid)), ("our", ct, ss)):
            self._ct.raw = ciphertext
            self._call("decaps")
            if self._ss.raw[: len(secret)] != secret:
                raise CheckError(
                    f"The library's {self.symbols[2]} gives the wrong secret for {kind} ciphertext of {kem.params}."
                )


class PeerOperation(NamedTuple):
    """An entry for the timer."""

    path: str
    symbols: tuple[str, ...]
    operation: str
    scratch_bytes: None = None

    def call(self, operands: object) -> Callable[[], int]:
        return Peer(own_copy(self.path), self.symbols).calls[self.operation]


def open_library(path: str) -> ctypes.CDLL:
    with step(f"Loading {path}", PATIENCE):
        try:
            library = ctypes.CDLL(os.path.abspath(path) if os.path.exists(path) else path)
        except OSError as error:
            raise InputError(f"Cannot load the library: {error}.") from None
        if hasattr(library, "OQS_init"):
            library.OQS_init()  # liboqs picks its fast code here
    return library


@functools.cache
def own_copy(path: str) -> ctypes.CDLL:
    """The library from a new file. All processes share the pages of one file, and those can lie badly for minutes."""
    original = open_library(path)  # which finds the libraries that it needs, also those beside it
    with (
        contextlib.suppress(OSError, InputError),  # only the system knows its path, or no code may run from there
        tempfile.TemporaryDirectory(prefix="frodolab-", ignore_cleanup_errors=True) as folder,
    ):
        return open_library(shutil.copy(path, folder))
    return original


def _candidates(pattern: str) -> Iterator[tuple[str, ...]]:
    for n, generator, operations in itertools.product(SIZES, ("aes", "shake"), _OPERATIONS):
        fields = {"{n}": str(n), "{gen}": generator, "{GEN}": generator.upper()}
        stem = functools.reduce(lambda text, field: text.replace(*field), fields.items(), pattern)
        yield tuple(stem.replace("{op}", operation) for operation in operations)


def load_peers(path: str, pattern: str | None) -> dict[Params, Peer]:
    """Every parameter set that the library implements. Call this in an isolated process."""
    if pattern is not None and "{op}" not in pattern:
        raise InputError(
            f"A pattern of symbols needs {{op}}, and may have {{n}}, {{gen}} and {{GEN}}. Got {pattern!r}."
        )
    library = open_library(path)
    names = dict.fromkeys(itertools.chain.from_iterable(map(_candidates, [pattern] if pattern else PATTERNS)))
    peers = [Peer(library, symbols) for symbols in names if all(hasattr(library, symbol) for symbol in symbols)]
    if not peers:
        example = "--symbols 'mylib_{n}_{gen}_{op}'"
        raise InputError(f"{path} has no FrodoKEM functions named like {pattern or 'a known library'}. Try {example}.")
    first = {peer.params: peer for peer in reversed(peers)}
    return {p: first[p] for p in SETS if p in first}
