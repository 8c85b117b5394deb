"""This module defines `frodolab.KEM`, which checks arguments, cuts batches into chunks and runs compiled programs."""

import functools
import os
import warnings
from collections.abc import Callable, Iterable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from frodolab.batch import programs, projection
from frodolab.batch.keys import PreparedKey, Projection, operands_of
from frodolab.batch.limits import check_params
from frodolab.batch.threads import Result, on_threads, usable
from frodolab.batch.writer import Keys, setting_of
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
    name_or_params,
    remark,
    require_prepared_for,
    warn_if_non_standard,
)
from frodolab.program import memory
from frodolab.program.executables import executable
from frodolab.program.linker import Executable
from frodolab.program.memory import BYTE, address, bytes_address
from frodolab.program.steps import Program
from frodolab.program.view import round_up, spans
from frodolab.simd.isa import resolve
from frodolab.strategies.auto import Auto
from frodolab.strategies.base import Strategy
from frodolab.strategies.catalogue import KINDS
from frodolab.strategies.freivalds import Freivalds
from frodolab.strategies.registry import parse
from frodolab.strategies.trials.self_test import self_test
from frodolab.support.pickles import as_call

Rows: TypeAlias = NDArray[np.uint8]  # one row of bytes for each operation

CHUNK = 128  # ciphertexts in one matrix product; more would gain nothing, and would not fit in the caches
KEYS_AT_ONCE = 8  # as many as the widest parallel Keccak has lanes
EPHEMERAL_LIMIT = 256


class KEM:
    """A KEM runs FrodoKEM for one parameter set, with a chosen strategy for the products with the matrix A.

    Byte strings may be bytes, bytearray or memoryview. Without `coins`, randomness comes from the operating system. The
    object keeps no key and no state between calls, so threads can share it.

    Args:
        params: The parameter set, or its name, such as "FrodoKEM-640-AES". A non-standard set gives a warning.
        strategy: How to compute AS and S'A: a strategy or its string, such as "rwcf". A strategy with code of your own
            is self-tested before it gets a key.
        isa: The instruction set, such as "avx2". "auto" is the best that this CPU runs.

    Raises:
        InputError: The parameter set, the strategy or the instruction set is unknown or malformed.
        UnsupportedError: The fast KEM cannot serve this parameter set, or this CPU lacks the instruction set. If the
            strategy refuses a product, the operation that needs it raises this error.
        CheckError: Your own code in the strategy failed the self-test.

    Example:
        >>> import frodolab
        >>> kem = frodolab.KEM("FrodoKEM-640-AES")
        >>> pk, sk = kem.keygen()
        >>> ct, ss = kem.encaps(pk)
        >>> kem.decaps(sk, ct) == ss
        True
        >>> len(pk), len(sk), len(ct), len(ss)
        (9616, 19888, 9752, 16)
    """

    _projects = False  # whether Decaps uses a projection; a KEM that an earlier release pickled does not

    def __init__(self, params: str | Params, strategy: str | Strategy = "auto", *, isa: str = "auto") -> None:
        self._p = lookup(params)
        check_params(self._p)
        self._setting = setting_of(self._p, parse(strategy), resolve(isa))
        self._wants_best_isa = isinstance(isa, str) and isa.lower() == "auto"
        self._projects = projection.is_used(self._setting)
        projection.check_leaf(self._setting)
        self_test(self._setting.strategy, self._p, self._setting.isa)
        projection.self_test_leaf(self._setting)
        warn_if_non_standard(self._p)

    @property
    def params(self) -> Params:
        """Return the parameter set."""
        return self._p

    def keygen(self, coins: bytes | None = None) -> tuple[bytes, bytes]:
        """Generate a key pair.

        Args:
            coins: The randomness s + seedSE + z, concatenated. By default it comes from the operating system.

        Returns:
            The public key and the secret key, as (pk, sk).

        Raises:
            InputError: `coins` has the wrong type or length.
        """
        p = self._p
        coins = os.urandom(p.length("keygen coins")) if coins is None else checked(p, "keygen coins", coins)
        sk = self._keygen(coins, 1).tobytes()
        return sk[p.len_sec : p.len_sec + p.length("pk")], sk

    def encaps(self, pk: bytes, coins: bytes | None = None) -> tuple[bytes, bytes]:
        """Encapsulate a shared secret to a public key.

        Args:
            pk: The public key, or a key from `prepare`.
            coins: The randomness mu + salt, concatenated. By default it comes from the operating system.

        Returns:
            The ciphertext and the shared secret, as (ct, ss).

        Raises:
            InputError: An argument has the wrong type or length, or the key was prepared for another parameter set.
        """
        p = self._p
        coins = os.urandom(p.length("encaps coins")) if coins is None else checked(p, "encaps coins", coins)
        ct, ss = self._encaps(self._key("pk", pk), coins, 1)
        return ct.tobytes(), ss.tobytes()

    def decaps(self, sk: bytes, ct: bytes) -> bytes:
        """Decapsulate a ciphertext.

        Args:
            sk: The secret key, as bytes or from `prepare`.
            ct: The ciphertext.

        Returns:
            The shared secret. An invalid ciphertext of the right length gives the implicit-rejection secret, not an
            error.

        Raises:
            InputError: An argument has the wrong type or length, or the key was prepared for another parameter set.
        """
        sk, ct = self._key("sk", sk), checked(self._p, "ct", ct)
        return self._decaps(sk, ct, 1, tested_by=self._projection_of(sk) if self._projects else None).tobytes()

    def encaps_batch(
        self, pk: bytes, count: int, *, coins: Iterable[bytes] | None = None, threads: int = 1
    ) -> tuple[list[bytes], list[bytes]]:
        """Encapsulate many shared secrets to one public key, with their products S'A computed together.

        A key of eFrodoKEM must serve fewer than 256 ciphertexts, so a batch of 256 or more gives a warning there.

        Args:
            pk: The public key, or a key from `prepare`.
            count: The number of ciphertexts.
            coins: One mu + salt for each ciphertext. By default they come from the operating system.
            threads: How many threads share the work. At most 16 are used.

        Returns:
            The list of ciphertexts and the list of their shared secrets.

        Raises:
            InputError: An argument has the wrong type, length or range, or the key was prepared for another set.
            UnsupportedError: The results would not fit in the available memory.

        Example:
            >>> import frodolab
            >>> kem = frodolab.KEM("FrodoKEM-640-AES")
            >>> pk, sk = kem.keygen()
            >>> cts, secrets = kem.encaps_batch(pk, 4)
            >>> kem.decaps_batch(sk, cts) == secrets
            True
        """
        p, count, pk = self._p, integer("count", count, 0), self._key("pk", pk)
        memory.require(count * (p.length("ct") + 200), f"A batch of {count:,} ciphertexts")
        coins_for = self._coins("encaps coins", coins, count)

        def work(key: bytes, part: slice) -> tuple[list[bytes], list[bytes]]:
            ct, ss = self._encaps(key, coins_for(part), part.stop - part.start)
            return _rows(ct), _rows(ss)

        return _joined(self._in_chunks(work, pk, count, threads))

    def decaps_batch(self, sk: bytes, cts: Iterable[bytes], *, threads: int = 1) -> list[bytes]:
        """Decapsulate many ciphertexts under one secret key, with their products S'A computed together.

        A key of eFrodoKEM must serve fewer than 256 ciphertexts, so a batch of 256 or more gives a warning there.

        Args:
            sk: The secret key, as bytes or from `prepare`.
            cts: The ciphertexts.
            threads: How many threads share the work. At most 16 are used.

        Returns:
            The shared secret of each ciphertext. An invalid one gets its implicit-rejection secret, and affects no
            other.

        Raises:
            InputError: An argument has the wrong type, length or range, or the key was prepared for another set.
        """
        sk, given = self._key("sk", sk), self._each("ct", "cts", cts)
        if self._projects and not isinstance(sk, PreparedKey) and len(given) >= projection.least_batch(self._p):
            sk = self._expanded("sk", sk)
        tested_by = self._projection_of(sk) if self._projects else None

        def work(key: bytes, part: slice) -> list[bytes]:
            return _rows(self._decaps(key, b"".join(given[part]), part.stop - part.start, tested_by=tested_by))

        return [ss for secrets in self._in_chunks(work, sk, len(given), threads) for ss in secrets]

    def keygen_batch(
        self, count: int, coins: Iterable[bytes] | None = None, threads: int = 1
    ) -> tuple[list[bytes], list[bytes]]:
        """Generate many key pairs, with their hashes computed in parallel Keccak lanes.

        Args:
            count: The number of key pairs.
            coins: One s + seedSE + z for each pair. By default they come from the operating system.
            threads: How many threads share the work. At most 16 are used.

        Returns:
            The list of public keys and the list of their secret keys.

        Raises:
            InputError: An argument has the wrong type, length or range.
            UnsupportedError: The results would not fit in the available memory.
        """
        p, count = self._p, integer("count", count, 0)
        memory.require(count * (p.length("pk") + p.length("sk") + 200), f"A batch of {count:,} keys")
        coins_for = self._coins("keygen coins", coins, count)

        def work(part: slice) -> tuple[list[bytes], list[bytes]]:
            sks = _rows(self._keygen(coins_for(part), part.stop - part.start))
            return [sk[p.len_sec : p.len_sec + p.length("pk")] for sk in sks], sks

        return _joined(on_threads(work, spans(count, KEYS_AT_ONCE), threads))

    def encaps_each(
        self, pks: Iterable[bytes], coins: Iterable[bytes] | None = None, threads: int = 1
    ) -> tuple[list[bytes], list[bytes]]:
        """Encapsulate one shared secret to each of many public keys.

        Args:
            pks: The public keys. Prepared keys are accepted, but are no faster here.
            coins: One mu + salt for each key. By default they come from the operating system.
            threads: How many threads share the work. At most 16 are used.

        Returns:
            The list of ciphertexts and the list of their shared secrets, in the order of the keys.

        Raises:
            InputError: An argument has the wrong type, length or range, or a key was prepared for another set.
            UnsupportedError: The results would not fit in the available memory.
        """
        keys = self._keys("pk", pks)
        memory.require(len(keys) * (self._p.length("ct") + 200), f"A batch of {len(keys):,} ciphertexts")
        coins_for = self._coins("encaps coins", coins, len(keys))

        def work(part: slice) -> tuple[list[bytes], list[bytes]]:
            ct, ss = self._encaps(b"".join(keys[part]), coins_for(part), part.stop - part.start, each=True)
            return _rows(ct), _rows(ss)

        return _joined(on_threads(work, spans(len(keys), KEYS_AT_ONCE), threads))

    def decaps_each(self, sks: Iterable[bytes], cts: Iterable[bytes], threads: int = 1) -> list[bytes]:
        """Decapsulate each of many ciphertexts under its own secret key.

        Args:
            sks: The secret keys.
            cts: One ciphertext for each key, in the same order.
            threads: How many threads share the work. At most 16 are used.

        Returns:
            The shared secret of each ciphertext. An invalid one gets its implicit-rejection secret.

        Raises:
            InputError: An argument has the wrong type, length or range, a key was prepared for another set, or the
                numbers of keys and ciphertexts differ.
        """
        keys, given = self._keys("sk", sks), self._each("ct", "cts", cts)
        if len(keys) != len(given):
            raise InputError(f"Each key needs one ciphertext, but sks has {len(keys)} and cts has {len(given)}.")

        def work(part: slice) -> list[bytes]:
            return _rows(self._decaps(b"".join(keys[part]), b"".join(given[part]), part.stop - part.start, each=True))

        return [ss for secrets in on_threads(work, spans(len(keys), KEYS_AT_ONCE), threads) for ss in secrets]

    def prepare(self, key: bytes) -> PreparedKey:
        """Expand a static key once, so that later operations need not generate A, unpack B or hash pk.

        Args:
            key: A public or a secret key. Its length tells which.

        Returns:
            A `PreparedKey`, which is accepted wherever the key's bytes are. A prepared secret key also serves as its
            public key. With `freivalds`, it holds the secret projection.

        Raises:
            InputError: `key` has the wrong type or length, or was prepared for another parameter set.

        Example:
            >>> import frodolab
            >>> kem = frodolab.KEM("FrodoKEM-640-AES")
            >>> pk, sk = kem.keygen()
            >>> key = kem.prepare(pk)
            >>> key
            <prepared public key for FrodoKEM-640-AES>
            >>> ct, ss = kem.encaps(key)
            >>> kem.decaps(sk, ct) == ss
            True
        """
        p, data = self._p, octets("key", key)
        # Another set's secret key is checked as a secret key, so that the error names that set.
        is_secret = len(data) != p.length("pk") and any(len(data) == each.length("sk") for each in (p, *ALL_SETS))
        field = "sk" if is_secret else "pk"
        prepared = self._expanded(field, self._key(field, key))
        if self._setting.strategy.packs_a and (packing := self._executable(programs.encaps, 1, Keys.PREPARED).packing):
            prepared._packed(packing)
        if is_secret and self._projects:
            self._projection_of(prepared)
        return prepared

    def _expanded(self, field: str, key: bytes) -> PreparedKey:
        """Return a checked key with A, the transpose of B and pkh attached."""
        p, prepared = self._p, PreparedKey(key)
        pk = key[p.len_sec : p.len_sec + p.length("pk")] if field == "sk" else bytes(key)
        BT, pkh = memory.aligned_words(NBAR, p.n), memory.aligned_words(1, p.len_sec // 2)
        self._executable(programs.prepare).run(BT=address(BT), pkh=address(pkh), pk=bytes_address(pk))
        prepared.params, prepared._pk = p, pk
        prepared._expanded = expand(PublicMatrix(p, pk[:LEN_SEED_A]), self._setting.isa), BT, pkh
        return prepared

    def _projection_of(self, sk: bytes) -> Projection | None:
        """Return the projection of a prepared secret key, made from a fresh seed if it has none, or None for bytes."""
        if not isinstance(sk, PreparedKey):
            return None

        def make() -> memory.Words:
            words, seed = memory.aligned_words(*projection.shape(self._p)), os.urandom(projection.SEED_BYTES)
            A = address(sk._expanded[0])
            self._executable(projection.project).run(projection=address(words), A=A, seed=bytes_address(seed))
            return words

        return sk._projection(make)

    def _keygen(self, coins: bytes, count: int) -> Rows:
        sk = np.empty((count, self._p.length("sk")), BYTE)
        self._executable(programs.keygen, count).run(sk=address(sk), coins=bytes_address(coins))
        return sk

    def _encaps(self, pk: bytes, coins: bytes, count: int, each: bool = False) -> tuple[Rows, Rows]:
        """Run `count` encapsulations as one program. With `each`, `pk` holds that many keys, concatenated."""
        ct, ss = np.empty((count, self._p.length("ct")), BYTE), np.empty((count, self._p.len_sec), BYTE)
        encaps = self._executable(programs.encaps, count, _kind_of(pk, each))
        key = operands_of("pk", pk, encaps.packing)
        encaps.run(ct=address(ct), ss=address(ss), coins=bytes_address(coins), **key)
        return ct, ss

    def _decaps(
        self, sk: bytes, cts: bytes, count: int, each: bool = False, tested_by: Projection | None = None
    ) -> Rows:
        ss = np.empty((count, self._p.len_sec), BYTE)
        decaps = self._executable(programs.decaps, count, Keys.PROJECTED if tested_by else _kind_of(sk, each))
        decaps.run(ss=address(ss), ct=bytes_address(cts), **operands_of("sk", sk, decaps.packing, tested_by))
        return ss

    def _in_chunks(self, work: Callable[[bytes, slice], Result], key: bytes, count: int, threads: int) -> list[Result]:
        """Return the result of `work` for each chunk of a batch under one key."""
        threads = usable(threads)
        if count >= EPHEMERAL_LIMIT and not self._p.len_salt and not self._p.round1:
            warnings.warn(
                f"A key of {self._p} must serve fewer than {EPHEMERAL_LIMIT} ciphertexts, and this batch has {count}. "
                f"Use the salted {self._p.name.removeprefix('e')}.",
                stacklevel=3,
            )
        parts = spans(count, min(CHUNK, round_up(-(-count // threads), 8) or CHUNK))
        if len(parts) > 1 and not isinstance(key, PreparedKey):
            key = self._expanded("pk" if len(key) == self._p.length("pk") else "sk", key)  # so A is generated once
        return on_threads(functools.partial(work, key), parts, threads)

    def _key(self, field: str, key: bytes) -> bytes:
        """Return `key` after checking that it can serve as `field`, which is "pk" or "sk"."""
        if not isinstance(key, PreparedKey):
            key = checked(self._p, field, key)
            if self._p.non_standard:
                check_seed(self._p, key[self._p.len_sec if field == "sk" else 0 :][:LEN_SEED_A])
            return key
        if key.params is not self._p:
            require_prepared_for(self._p, key, "The key")
        if field == "sk" and len(key) != self._p.length("sk"):
            raise InputError("sk must be a secret key, got a prepared public key.")
        return key  # a prepared secret key also serves as its public key

    def _each(self, field: str, name: str, values: Iterable[bytes]) -> list[bytes]:
        """Return the values as a list of bytes, so that every length is checked before any work starts.

        A buffer is copied as it arrives, since the caller's iterator may refill it.
        """
        if isinstance(values, bytes | bytearray | memoryview | str) or not isinstance(values, Iterable):
            raise InputTypeError(f"{name} must be a sequence of byte strings, got {type(values).__name__}.")
        length = self._p.length(field)
        return [
            item if type(item) is bytes and len(item) == length else checked(self._p, field, item, f"{name}[{index}]")
            for index, item in enumerate(values)
        ]

    def _keys(self, field: str, keys: Iterable[bytes]) -> list[bytes]:
        """Return the checked keys as plain bytes, since preparation is of no use to a key that serves once."""
        name, p = f"{field}s", self._p
        if isinstance(keys, Iterable) and not isinstance(keys, bytes | bytearray | memoryview | str) and field == "pk":
            keys = (self._public_part(key, f"pks[{index}]") for index, key in enumerate(keys))
        plain = self._each(field, name, keys)
        for index, key in enumerate(plain if p.non_standard else ()):
            try:
                self._key(field, key)
            except InputError as error:
                raise InputError(f"{name}[{index}]: {error}") from None
        return plain

    def _public_part(self, key: bytes, label: str) -> bytes:
        if not isinstance(key, PreparedKey):
            return key
        require_prepared_for(self._p, key, label)
        return key._pk

    def _coins(self, field: str, coins: Iterable[bytes] | None, count: int) -> Callable[[slice], bytes]:
        """Return a function that gives the concatenated coins for a slice of the batch."""
        if coins is None:
            return lambda part: os.urandom((part.stop - part.start) * self._p.length(field))
        given = self._each(field, "coins", coins)
        if len(given) != count:
            things = "keys" if field == "keygen coins" else "ciphertexts"
            raise InputError(f"coins must have one entry for each of the {count} {things}, got {len(given)}.")
        return lambda part: b"".join(given[part])

    def _executable(self, write: Callable[..., Program], *options: int | Keys) -> Executable:
        return executable(write, self._setting, *options)

    def __reduce__(self) -> tuple[Any, ...]:
        isa = "auto" if self._wants_best_isa else self._setting.isa.name  # it may be loaded on another CPU
        strategy = self._setting.strategy
        is_whole_as_text = all(
            type(part) in (Auto, Freivalds, *KINDS) and not part.is_from_a_file for part in strategy.parts()
        )
        return as_call("KEM", name_or_params(self._p), str(strategy) if is_whole_as_text else strategy, isa=isa)

    def __repr__(self) -> str:
        p, strategy, isa = self._p, self._setting.strategy, self._setting.isa
        return f"KEM({p.name!r}, strategy={str(strategy)!r}, isa={isa.name!r}){remark(p)}"


def _kind_of(key: bytes, each: bool) -> Keys:
    return Keys.EACH if each else Keys.PREPARED if isinstance(key, PreparedKey) else Keys.ONE


def _joined(chunks: list[tuple[list[bytes], list[bytes]]]) -> tuple[list[bytes], list[bytes]]:
    return [item for first, _ in chunks for item in first], [item for _, second in chunks for item in second]


def _rows(array: Rows) -> list[bytes]:
    flat, width = array.data.cast("B"), array.shape[1]
    return [flat[start : start + width].tobytes() for start in range(0, len(flat), width)]
