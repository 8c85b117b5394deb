"""KeyGen, Encaps and Decaps as programs. Byte strings and small matrices have a row for each operation of the batch.

All that is not the large product runs for as many operations at a time as Keccak has lanes, and so stays in cache.
"""

import functools
import itertools
from typing import NamedTuple

import numpy as np

from frodolab.batch.packing import pack, unpack
from frodolab.batch.secret import add_encoded, decode, reject_unless_equal, sample
from frodolab.matrix.public import GENERATORS
from frodolab.matrix.source import Source, Stored
from frodolab.params import LEN_SEED_A, NBAR, Params
from frodolab.program.elementwise import clear, combine, copy, transpose
from frodolab.program.sponge import shake
from frodolab.program.steps import Executable, Program
from frodolab.program.view import View, spans
from frodolab.simd.isa import Isa
from frodolab.strategies.base import Strategy, on_change
from frodolab.strategies.inner import inner_products

# How the schemes keep their hashes apart, by what each hash is for.
_PREFIXES = {"S and E": 0x5F, "S' and E'": 0x96}
_CUSTOMISATIONS = {"seedA": 0, "S and E": 1, "seedSE": 2, "S' and E'": 3, "ss": 4}


class Setting(NamedTuple):
    params: Params
    strategy: Strategy
    isa: Isa


class _PublicKey(NamedTuple):
    A: Source
    BT: View


def _split(data: View, *lengths: int) -> list[View]:
    """Cut off columns of these lengths; the last piece is the rest."""
    edges = [0, *itertools.accumulate(lengths), data.cols]
    return [data.part(cols=slice(*edge)) for edge in itertools.pairwise(edges)]


def _stacked(matrices: View) -> View:
    """Matrices of 8 rows, one below the other, from a row for each."""
    return matrices.reshape(NBAR * matrices.rows, matrices.cols // NBAR)


class Writer:
    """Writes one operation. Each method first declares the operands in the order in which a run must give them."""

    def __init__(self, setting: Setting) -> None:
        self.p, self.strategy, self.program = setting.params, setting.strategy, Program(setting.isa)

    def keygen(self) -> None:
        p, n, program = self.p, self.p.n, self.program
        sk, coins = self._bytes(1, "sk"), self._bytes(1, "keygen coins")
        s, seedSE, z = _split(coins, p.len_sec, p.len_se)
        seedA = self._hash([z], LEN_SEED_A, "seedA")
        r = self._hash([seedSE], 4 * n * NBAR, "S and E").cast(2)
        sample(program, p, r, r)
        ST, B = _split(r, n * NBAR)  # B starts as E
        with program.stage("multiply"), program.scope():
            S = program.dense_scratch(n, NBAR)
            transpose(program, S, _stacked(ST))
            self.strategy.add_as(program, B.reshape(n, NBAR), GENERATORS[p.generator](seedA, n), S)
        b = pack(program, p, B)
        self._join(sk, s, seedA, b, ST.cast(1), *([] if p.round1 else [self._hash([seedA, b], p.len_sec, "pkh")]))

    def prepare(self) -> None:
        p, program = self.p, self.program
        BT, pkh, pk = program.operand(NBAR, p.n), self._bytes(1, "ss"), self._bytes(1, "pk")
        copy(program, BT, self._unpacked(pk).BT)
        copy(program, pkh, self._hash([pk], p.len_sec, "pkh"))

    def encaps(self, count: int, prepared: bool) -> None:
        p, program = self.p, self.program
        ct, ss, coins = self._bytes(count, "ct"), self._bytes(count, "ss"), self._bytes(count, "encaps coins")
        pk = self._bytes(1, "pk")
        key = self._prepared() if prepared else self._unpacked(pk)
        pkh = self._bytes(1, "ss") if prepared else self._hash([pk], p.len_sec, "pkh")
        mu, salt = _split(coins, p.len_sec)
        seedSE, k = _split(self._hash([pkh, mu, salt], p.len_se + p.len_sec, "seedSE"), p.len_se)
        Bp, C = self._encrypt(key, seedSE, mu)
        for group in self._groups(count):
            with program.scope():
                c = pack(program, p, Bp.part(group), C.part(group))
                copy(program, ss.part(group), self._hash([c, salt.part(group), k.part(group)], p.len_sec, "ss"))
                self._join(ct.part(group), c, salt.part(group))

    def decaps(self, count: int, prepared: bool) -> None:
        p, program = self.p, self.program
        ss, ct, sk = self._bytes(count, "ss"), self._bytes(count, "ct"), self._bytes(1, "sk")
        s, pk, ST, pkh = _split(sk, p.len_sec, p.length("pk"), 2 * p.n * NBAR)
        key = self._prepared() if prepared else self._unpacked(pk)
        c, salt = _split(ct, p.len_c1 + p.len_c2)
        mu = self._decrypt(ST, c)
        seedSE, k = _split(self._hash([pkh, mu, salt], p.len_se + p.len_sec, "seedSE"), p.len_se)
        Bpp, Cp = self._encrypt(key, seedSE, mu)
        for group in self._groups(count):
            with program.scope():
                # Packing drops the bits above q, so equal bytes mean equal matrices modulo q.
                again = pack(program, p, Bpp.part(group), Cp.part(group))
                reject_unless_equal(program, k.part(group), s, again, c.part(group))
                copy(program, ss.part(group), self._hash([ct.part(group), k.part(group)], p.len_sec, "ss"))

    def _decrypt(self, ST: View, c: View) -> View:
        """Decode(C - B'S)"""
        p, program = self.p, self.program
        mu = program.scratch(c.rows, p.len_sec, 1)
        for group in self._groups(c.rows):
            with program.scope():
                Bp, C = (unpack(program, p, part) for part in _split(c.part(group), p.len_c1))
                M = program.dense_scratch(C.rows, C.cols)
                with program.stage("multiply"):
                    clear(program, M)
                    inner_products(program, _stacked(M), _stacked(Bp), _stacked(ST.cast(2)), tuned=True)
                    combine(program, M, [(1, C), (-1, M)])
                decode(program, p, mu.part(group), M)
        return mu

    def _encrypt(self, key: _PublicKey, seedSE: View, mu: View) -> tuple[View, View]:
        """B' = S'A + E' and C = S'B + E'' + Encode(mu)"""
        p, program, count = self.p, self.program, mu.rows
        Bp, C = program.dense_scratch(count, NBAR * p.n), program.dense_scratch(count, NBAR * NBAR)
        with program.scope():
            Sp = program.dense_scratch(count, NBAR * p.n)
            for group in self._groups(count):
                with program.scope():
                    r = self._hash([seedSE.part(group)], 2 * (Sp.cols + Bp.cols + C.cols), "S' and E'").cast(2)
                    for matrix, words in zip((Sp, Bp, C), _split(r, Sp.cols, Bp.cols), strict=True):
                        sample(program, p, matrix.part(group), words)
                with program.stage("multiply"):
                    inner_products(program, _stacked(C.part(group)), _stacked(Sp.part(group)), key.BT, tuned=True)
            with program.stage("multiply"):
                self.strategy.add_sa(program, _stacked(Bp), _stacked(Sp), key.A)
        add_encoded(program, p, C, mu)
        return Bp, C

    def _unpacked(self, pk: View) -> _PublicKey:
        p, program = self.p, self.program
        seedA, b = _split(pk, LEN_SEED_A)
        BT = program.scratch(NBAR, p.n)
        with program.stage("pack"), program.scope():
            transpose(program, BT, unpack(program, p, b).reshape(p.n, NBAR))
        return _PublicKey(GENERATORS[p.generator](seedA, p.n), BT)

    def _prepared(self) -> _PublicKey:
        return _PublicKey(Stored(self.program.operand(self.p.n, self.p.n)), self.program.operand(NBAR, self.p.n))

    def _hash(self, parts: list[View], length: int, purpose: str) -> View:
        if prefix := _PREFIXES.get(purpose):
            parts = [self.program.constant(np.full((1, 1), prefix, np.uint8)), *parts]
        with self.program.stage("hash"):
            return shake(self.program, self.p.shake, parts, length)

    def _join(self, out: View, *parts: View) -> None:
        for place, part in zip(_split(out, *(part.cols for part in parts[:-1])), parts, strict=True):
            copy(self.program, place, part)

    def _groups(self, count: int) -> list[slice]:
        return spans(count, self.program.isa.keccak_lanes)

    def _bytes(self, count: int, field: str) -> View:
        return self.program.operand(count, self.p.length(field), 1)


class Round1Writer(Writer):
    """Round 1 hashes with cSHAKE, takes the whole of pk in place of pkh, and ends a ciphertext with the hash d."""

    def prepare(self) -> None:
        BT, _pkh, pk = self.program.operand(NBAR, self.p.n), self._bytes(1, "ss"), self._bytes(1, "pk")
        copy(self.program, BT, self._unpacked(pk).BT)

    def encaps(self, count: int, prepared: bool) -> None:
        p, program = self.p, self.program
        ct, ss, mu = self._bytes(count, "ct"), self._bytes(count, "ss"), self._bytes(count, "encaps coins")
        pk = self._bytes(1, "pk")
        key = self._prepared() if prepared else self._unpacked(pk)
        _pkh = self._bytes(1, "ss") if prepared else None
        seedSE, k, d = self._derive(pk, mu)
        Bp, C = self._encrypt(key, seedSE, mu)
        for group in self._groups(count):
            with program.scope():
                c = pack(program, p, Bp.part(group), C.part(group))
                copy(program, ss.part(group), self._hash([c, k.part(group), d.part(group)], p.len_sec, "ss"))
                self._join(ct.part(group), c, d.part(group))

    def decaps(self, count: int, prepared: bool) -> None:
        p, program = self.p, self.program
        ss, ct, sk = self._bytes(count, "ss"), self._bytes(count, "ct"), self._bytes(1, "sk")
        s, pk, ST = _split(sk, p.len_sec, p.length("pk"))
        key = self._prepared() if prepared else self._unpacked(pk)
        c = ct.columns(0, p.len_c1 + p.len_c2)
        mu = self._decrypt(ST, c)
        seedSE, k, dp = self._derive(pk, mu)
        Bpp, Cp = self._encrypt(key, seedSE, mu)
        for group in self._groups(count):
            with program.scope():
                again = program.scratch(group.stop - group.start, ct.cols, 1)
                self._join(again, pack(program, p, Bpp.part(group), Cp.part(group)), dp.part(group))
                reject_unless_equal(program, k.part(group), s, again, ct.part(group))
                copy(program, ss.part(group), self._hash([part.part(group) for part in (c, k, dp)], p.len_sec, "ss"))

    def _derive(self, pk: View, mu: View) -> list[View]:
        """seedSE, k and d"""
        p, program = self.p, self.program
        derived = program.scratch(mu.rows, p.len_se + 2 * p.len_sec, 1)
        for group in self._groups(mu.rows):
            with program.scope():
                copy(program, derived.part(group), self._hash([pk, mu.part(group)], derived.cols, "seedSE"))
        return _split(derived, p.len_se, p.len_sec)

    def _hash(self, parts: list[View], length: int, purpose: str) -> View:
        with self.program.stage("hash"):
            return shake(self.program, self.p.shake, parts, length, _CUSTOMISATIONS[purpose])


def write(setting: Setting, operation: str, *options: int | bool) -> Program:
    """`operation` names a method of `Writer`, and `options` are its arguments."""
    writer = (Round1Writer if setting.params.round1 else Writer)(setting)
    getattr(writer, operation)(*options)
    return writer.program


@functools.lru_cache(maxsize=128)
def compiled(setting: Setting, operation: str, *options: int | bool) -> Executable:
    return write(setting, operation, *options).link()


on_change(compiled.cache_clear)
