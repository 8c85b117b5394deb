"""`frodolab.KEM`: checks the arguments, cuts batches into chunks, and runs the compiled programs."""

import functools
import os
import warnings
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from frodolab.batch import programs
from frodolab.batch.keys import PreparedKey, operands_of
from frodolab.batch.support import check_params
from frodolab.errors import InputError, InputTypeError, integer, octets
from frodolab.matrix.public import PublicMatrix, expand
from frodolab.params import (
    ALL_SETS,
    LEN_SEED_A,
    NBAR,
    Params,
    check_seed,
    checked,
    lookup,
    remark,
    warn_if_non_standard,
)
from frodolab.program import memory
from frodolab.program.executables import executable
from frodolab.program.linker import Executable
from frodolab.program.memory import BYTE, address, bytes_address
from frodolab.program.steps import Program
from frodolab.program.view import round_up, spans
from frodolab.simd.isa import resolve
from frodolab.strategies.base import Strategy
from frodolab.strategies.registry import parse

Result = TypeVar("Result")

CHUNK = 128  # ciphertexts in one product; more would gain nothing and only leave the caches
EPHEMERAL_LIMIT = 256
_MOST_THREADS = 16  # each has a workspace and buffers of its own


class KEM:
    """FrodoKEM for one parameter set, with `strategy` for the products with A.

    Byte strings may be bytes, bytearray or memoryview. Without `coins`, randomness comes from the operating system. The
    object keeps no key and no state of a call, so threads can share it.
    """

    def __init__(self, params: str | Params, strategy: str | Strategy = "auto", *, isa: str = "auto") -> None:
        self._p = lookup(params)
        check_params(self._p)
        self._setting = programs.setting_of(self._p, parse(strategy), resolve(isa))
        self._wants_best_isa = isinstance(isa, str) and isa.lower() == "auto"
        warn_if_non_standard(self._p)

    @property
    def params(self) -> Params:
        return self._p

    def keygen(self, coins: bytes | None = None) -> tuple[bytes, bytes]:
        """Return (pk, sk). `coins` is s + seedSE + z."""
        p = self._p
        coins = os.urandom(p.length("keygen coins")) if coins is None else checked(p, "keygen coins", coins)
        room = np.empty(p.length("sk"), BYTE)
        self._executable(programs.keygen).run(sk=address(room), coins=bytes_address(coins))
        sk = room.tobytes()
        return sk[p.len_sec : p.len_sec + p.length("pk")], sk

    def encaps(self, pk: bytes, coins: bytes | None = None) -> tuple[bytes, bytes]:
        """Return (ct, ss). `coins` is mu + salt."""
        p = self._p
        coins = os.urandom(p.length("encaps coins")) if coins is None else checked(p, "encaps coins", coins)
        ct, ss = self._encaps(self._key("pk", pk), coins, 1)
        return ct.tobytes(), ss.tobytes()

    def decaps(self, sk: bytes, ct: bytes) -> bytes:
        """Return ss. An invalid ciphertext of the right length gives the rejection secret, not an error."""
        return self._decaps(self._key("sk", sk), checked(self._p, "ct", ct), 1).tobytes()

    def encaps_batch(
        self, pk: bytes, count: int, *, coins: Iterable[bytes] | None = None, threads: int = 1
    ) -> tuple[list[bytes], list[bytes]]:
        """Return `count` ciphertexts for one key, and their secrets. `coins` has one mu + salt for each."""
        p, count, pk = self._p, integer("count", count, 0), self._key("pk", pk)
        memory.require(count * (p.length("ct") + 200), f"A batch of {count:,} ciphertexts")
        given = None if coins is None else self._each("encaps coins", "coins", coins)
        if given is not None and len(given) != count:
            raise InputError(f"coins must have one entry for each of the {count} ciphertexts, got {len(given)}.")

        def work(key: bytes, part: slice) -> tuple[list[bytes], list[bytes]]:
            size = part.stop - part.start
            joined = os.urandom(size * p.length("encaps coins")) if given is None else b"".join(given[part])
            ct, ss = self._encaps(key, joined, size)
            return _rows(ct), _rows(ss)

        chunks = self._in_chunks(work, pk, count, threads)
        return [ct for cts, _ in chunks for ct in cts], [ss for _, secrets in chunks for ss in secrets]

    def decaps_batch(self, sk: bytes, cts: Iterable[bytes], *, threads: int = 1) -> list[bytes]:
        """Return the secret of each ciphertext. An invalid one gets its rejection secret and affects no other."""
        sk, given = self._key("sk", sk), self._each("ct", "cts", cts)

        def work(key: bytes, part: slice) -> list[bytes]:
            return _rows(self._decaps(key, b"".join(given[part]), part.stop - part.start))

        return [ss for secrets in self._in_chunks(work, sk, len(given), threads) for ss in secrets]

    def prepare(self, key: bytes) -> PreparedKey:
        """Expand a static public or secret key once. The result is accepted wherever the key's bytes are."""
        p, data = self._p, octets("key", key)
        # Another set's secret key is checked as a secret key, so that the error names that set.
        is_secret = len(data) != p.length("pk") and any(len(data) == each.length("sk") for each in (p, *ALL_SETS))
        field = "sk" if is_secret else "pk"
        prepared = PreparedKey(self._key(field, key))
        pk = data[p.len_sec : p.len_sec + p.length("pk")] if field == "sk" else data
        BT, pkh = memory.aligned_words(NBAR, p.n), memory.aligned_words(1, p.len_sec // 2)
        self._executable(programs.prepare).run(BT=address(BT), pkh=address(pkh), pk=bytes_address(pk))
        prepared.params, prepared._pk = p, pk
        prepared._expanded = expand(PublicMatrix(p, pk[:LEN_SEED_A]), self._setting.isa), BT, pkh
        if packing := self._setting.strategy.packing(self._setting.problem("sa", 1, prepared=True)):
            prepared._packed(packing)
        return prepared

    def _encaps(self, pk: bytes, coins: bytes, count: int) -> tuple[NDArray[np.uint8], NDArray[np.uint8]]:
        ct, ss = np.empty((count, self._p.length("ct")), BYTE), np.empty((count, self._p.len_sec), BYTE)
        encaps = self._executable(programs.encaps, count, isinstance(pk, PreparedKey))
        key = operands_of("pk", pk, encaps.packing)
        encaps.run(ct=address(ct), ss=address(ss), coins=bytes_address(coins), **key)
        return ct, ss

    def _decaps(self, sk: bytes, cts: bytes, count: int) -> NDArray[np.uint8]:
        ss = np.empty((count, self._p.len_sec), BYTE)
        decaps = self._executable(programs.decaps, count, isinstance(sk, PreparedKey))
        decaps.run(ss=address(ss), ct=bytes_address(cts), **operands_of("sk", sk, decaps.packing))
        return ss

    def _in_chunks(self, work: Callable[[bytes, slice], Result], key: bytes, count: int, threads: int) -> list[Result]:
        threads = min(integer("threads", threads, 1), _MOST_THREADS)
        if count >= EPHEMERAL_LIMIT and not self._p.len_salt and not self._p.round1:
            warnings.warn(
                f"A key of {self._p} must serve fewer than {EPHEMERAL_LIMIT} ciphertexts, and this batch has {count}. "
                f"Use the salted {self._p.name.removeprefix('e')}.",
                stacklevel=3,
            )
        parts = spans(count, min(CHUNK, round_up(-(-count // threads), 8) or CHUNK))
        if len(parts) > 1 and not isinstance(key, PreparedKey):
            key = self.prepare(key)  # so that A is generated once
        if threads == 1 or len(parts) < 2:
            return [work(key, part) for part in parts]
        # Threads that outlived the call would be missing in a forked child.
        with ThreadPoolExecutor(threads, "frodolab") as pool:
            return list(pool.map(lambda part: work(key, part), parts))

    def _key(self, field: str, key: bytes) -> bytes:
        if not isinstance(key, PreparedKey):
            key = checked(self._p, field, key)
            if self._p.non_standard:
                check_seed(self._p, key[self._p.len_sec if field == "sk" else 0 :][:LEN_SEED_A])
            return key
        if key.params is not self._p and key.params != self._p:
            raise InputError(f"The key was prepared for {key.params}, but this KEM is {self._p}.")
        if field == "sk" and len(key) != self._p.length("sk"):
            raise InputError("sk must be a secret key, got a prepared public key.")
        return key  # a prepared secret key also serves as its public key

    def _each(self, field: str, name: str, values: Iterable[bytes]) -> list[bytes]:
        """Check every length before any work starts. A buffer is copied as it arrives, since it may be refilled."""
        if isinstance(values, bytes | bytearray | memoryview | str) or not isinstance(values, Iterable):
            raise InputTypeError(f"{name} must be a sequence of byte strings, got {type(values).__name__}.")
        length = self._p.length(field)
        return [
            item if type(item) is bytes and len(item) == length else checked(self._p, field, item, f"{name}[{index}]")
            for index, item in enumerate(values)
        ]

    def _executable(self, write: Callable[..., Program], *options: int | bool) -> Executable:
        return executable(write, self._setting, *options)

    def __reduce__(self) -> tuple[Any, ...]:
        isa = "auto" if self._wants_best_isa else self._setting.isa.name  # it may be loaded on another CPU
        return functools.partial(KEM, isa=isa), (self._p, self._setting.strategy)

    def __repr__(self) -> str:
        p, strategy, isa = self._p, self._setting.strategy, self._setting.isa
        return f"KEM({p.name!r}, strategy={str(strategy)!r}, isa={isa.name!r}){remark(p)}"


def _rows(array: NDArray[np.uint8]) -> list[bytes]:
    flat, width = array.data.cast("B"), array.shape[1]
    return [flat[start : start + width].tobytes() for start in range(0, len(flat), width)]
