"""KeyGen, Encaps and Decaps as programs. Byte strings and small matrices have a row for each operation of the batch.

Line numbers are those of `reference/kem.py`. Round 1 takes the same steps with other pieces: it hashes with cSHAKE,
has the whole of pk in the place of pkh and no salt, and ends a ciphertext with d. A piece that a scheme lacks is empty.

All that is not the large product runs for as many operations at a time as Keccak has lanes, and so stays in cache.
"""

import functools
import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from frodolab.batch.packing import pack, unpack
from frodolab.batch.secret import add_encoded, decode, reject_unless_equal, sample, thresholds
from frodolab.matrix.public import GENERATORS
from frodolab.matrix.source import Stored
from frodolab.params import LEN_SEED_A, NBAR, Params
from frodolab.program.elementwise import clear, combine, copy, transpose
from frodolab.program.sponge import shake
from frodolab.program.steps import Program
from frodolab.program.view import View, spans
from frodolab.simd.isa import Isa
from frodolab.strategies.base import Strategy
from frodolab.strategies.inner import inner_products
from frodolab.strategies.problem import LARGEST_SAMPLE, Problem

# How the schemes keep their hashes apart, by what each hash is for.
_PREFIXES = {"S and E": 0x5F, "S' and E'": 0x96}
_ROUND1_CUSTOMISATIONS = {"seedA": 0, "S and E": 1, "seedSE": 2, "S' and E'": 3, "ss": 4}


@dataclass(frozen=True, eq=False)
class Setting:
    params: Params
    strategy: Strategy
    isa: Isa

    def problem(self, product: str, count: int, *, prepared: bool = False) -> Problem:
        """The product with A for that many operations."""
        p, rows = self.params, NBAR * count
        shape = (rows, p.n, p.n) if product == "sa" else (p.n, p.n, rows)
        source, small_s = Stored.name if prepared else p.generator, len(thresholds(p)) <= LARGEST_SAMPLE
        return Problem(self.isa, product, source, *shape, q=p.q, small_s=small_s, prepared=prepared)


# Equal settings are one object, so that every call can find its program by identity, without hashing the fields.
setting_of = functools.lru_cache(maxsize=512)(Setting)


def keygen(setting: Setting) -> Program:
    """sk, which holds pk, from coins"""
    w = _Writer(setting)
    p, n, program = w.p, w.p.n, w.program
    sk, coins = w.operand("sk"), w.operand("coins", field="keygen coins")
    s, seedSE, z = _split(coins, p.len_sec, p.len_se)  # line 1
    seedA = w.hash([z], LEN_SEED_A, "seedA")  # line 2
    r = w.hash([seedSE], 4 * n * NBAR, "S and E").cast(2)  # line 4
    sample(program, p, r, r)  # lines 5 and 6
    ST, B = _split(r, n * NBAR)  # B starts as E
    with program.stage("multiply"), program.scope():  # lines 3 and 7
        A, S, out = GENERATORS[p.generator](seedA, n), program.dense_scratch(n, NBAR), B.reshape(n, NBAR)
        transpose(program, S, _stacked(ST))
        setting.strategy.accept(setting.problem("as", 1)).add_as(program, out, A, S)
    b = pack(program, p, B)  # line 8
    pkh = [] if p.round1 else [w.hash([seedA, b], p.len_sec, "pkh")]  # line 9
    w.join(sk, s, seedA, b, ST.cast(1), *pkh)  # line 10
    return program


def prepare(setting: Setting) -> Program:
    """BT and pkh, from pk"""
    w = _Writer(setting)
    pk = w.operand("pk")
    copy(w.program, w.program.operand("BT", NBAR, w.p.n), w.public_key(pk, prepared=False).BT)
    if not w.p.round1:
        copy(w.program, w.operand("pkh", field="ss"), w.hash([pk], w.p.len_sec, "pkh"))
    return w.program


def encaps(setting: Setting, count: int, prepared: bool) -> Program:
    """ct and ss, from coins and pk; with a prepared key also from A, BT and pkh"""
    w = _Writer(setting)
    p, program = w.p, w.program
    ct, ss, pk = w.operand("ct", count), w.operand("ss", count), w.operand("pk")
    mu, salt = _split(w.operand("coins", count, "encaps coins"), p.len_sec)  # line 1
    key = w.public_key(pk, prepared)  # line 11
    if p.round1:
        pkh = pk
    elif prepared:
        pkh = w.operand("pkh", field="ss")
    else:
        pkh = w.hash([pk], p.len_sec, "pkh")  # line 2
    seedSE, k, d = w.derive(pkh, mu, salt)  # line 3
    Bp, C = w.encrypt(key, seedSE, mu)  # lines 4 to 8 and 10 to 13
    for group in w.groups(count):
        c = pack(program, p, Bp.part(group), C.part(group))  # lines 9 and 14
        secret = w.hash([c, salt.part(group), k.part(group), d.part(group)], p.len_sec, "ss")  # line 15
        copy(program, ss.part(group), secret)
        w.join(ct.part(group), c, salt.part(group), d.part(group))  # line 16
    return program


def decaps(setting: Setting, count: int, prepared: bool) -> Program:
    """ss, from ct and sk; with a prepared key also from A and BT"""
    w = _Writer(setting)
    p, program = w.p, w.program
    ss, ct = w.operand("ss", count), w.operand("ct", count)
    s, pk, ST, pkh = _split(w.operand("sk"), p.len_sec, p.length("pk"), 2 * p.n * NBAR)
    c, salt, _d = _split(ct, p.len_c1 + p.len_c2, p.len_salt)
    key = w.public_key(pk, prepared)  # line 12
    mu = w.decrypt(ST, c)  # lines 1 to 4
    seedSE, k, dp = w.derive(pk if p.round1 else pkh, mu, salt)  # line 5
    Bpp, Cp = w.encrypt(key, seedSE, mu)  # lines 6 to 14
    for group in w.groups(count):
        # Packing drops the bits above q, so equal bytes mean equal matrices modulo q.
        again = pack(program, p, Bpp.part(group), Cp.part(group))
        if p.round1:  # it compares d too
            again = w.join(program.scratch(again.rows, ct.cols, 1), again, dp.part(group))
        reject_unless_equal(program, k.part(group), s, again, ct.part(group).columns(0, again.cols))  # line 15
        secret = w.hash([piece.part(group) for piece in (c, salt, k, dp)], p.len_sec, "ss")  # line 16
        copy(program, ss.part(group), secret)
    return program


class _PublicKey(NamedTuple):
    seedA: View
    BT: View
    A: Stored | None = None  # of a prepared key


class _Writer:
    """The steps that the operations share."""

    def __init__(self, setting: Setting) -> None:
        self.p, self.program, self._setting = setting.params, Program(setting.isa), setting

    def operand(self, name: str, count: int = 1, field: str = "") -> View:
        """`count` byte strings, each as long as the `field`, by default that of the same name."""
        return self.program.operand(name, count, self.p.length(field or name), 1)

    def groups(self, count: int) -> Iterator[slice]:
        """The operations that are hashed side by side. Each group has scratch memory of its own."""
        for group in spans(count, self.program.isa.keccak_lanes):
            with self.program.scope():
                yield group

    def _add_sa(self, out: View, s: View, key: _PublicKey) -> None:
        """A prepared key also serves a strategy that must generate A itself."""
        strategy, count = self._setting.strategy, s.rows // NBAR
        stored, generated = (self._setting.problem("sa", count, prepared=prepared) for prepared in (True, False))
        if key.A and (strategy.refusal(generated) or not strategy.refusal(stored)):
            strategy.accept(stored).add_sa(self.program, out, s, key.A)
        else:
            strategy.accept(generated).add_sa(self.program, out, s, GENERATORS[self.p.generator](key.seedA, self.p.n))

    def public_key(self, pk: View, prepared: bool) -> _PublicKey:
        p, program = self.p, self.program
        seedA, b = _split(pk, LEN_SEED_A)
        if prepared:
            return _PublicKey(seedA, program.operand("BT", NBAR, p.n), Stored(program.operand("A", p.n, p.n), prepared))
        BT = program.scratch(NBAR, p.n)
        with program.stage("pack"), program.scope():
            transpose(program, BT, unpack(program, p, b).reshape(p.n, NBAR))
        return _PublicKey(seedA, BT)

    def derive(self, pkh: View, mu: View, salt: View) -> list[View]:
        """seedSE, k and d"""
        p = self.p
        derived = self.program.scratch(mu.rows, p.len_se + p.len_sec + (p.len_sec if p.round1 else 0), 1)
        for group in self.groups(mu.rows):
            digest = self.hash([pkh, mu.part(group), salt.part(group)], derived.cols, "seedSE")
            copy(self.program, derived.part(group), digest)
        return _split(derived, p.len_se, p.len_sec)

    def decrypt(self, ST: View, c: View) -> View:
        """Decode(C - B'S)"""
        p, program = self.p, self.program
        mu = program.scratch(c.rows, p.len_sec, 1)
        for group in self.groups(c.rows):
            Bp, C = (unpack(program, p, part) for part in _split(c.part(group), p.len_c1))
            M = program.dense_scratch(C.rows, C.cols)
            with program.stage("multiply"):
                clear(program, M)
                inner_products(program, _stacked(M), _stacked(Bp), _stacked(ST.cast(2)), tuned=True)
                combine(program, M, [(1, C), (-1, M)])
            decode(program, p, mu.part(group), M)
        return mu

    def encrypt(self, key: _PublicKey, seedSE: View, mu: View) -> tuple[View, View]:
        """B' = S'A + E' and C = S'B + E'' + Encode(mu)"""
        p, program, count = self.p, self.program, mu.rows
        Bp, C = program.dense_scratch(count, NBAR * p.n), program.dense_scratch(count, NBAR * NBAR)
        with program.scope():
            Sp = program.dense_scratch(count, NBAR * p.n)
            for group in self.groups(count):
                r = self.hash([seedSE.part(group)], 2 * (Sp.cols + Bp.cols + C.cols), "S' and E'").cast(2)
                for matrix, words in zip((Sp, Bp, C), _split(r, Sp.cols, Bp.cols), strict=True):
                    sample(program, p, matrix.part(group), words)  # B' starts as E', and C as E''
                with program.stage("multiply"):
                    inner_products(program, _stacked(C.part(group)), _stacked(Sp.part(group)), key.BT, tuned=True)
            with program.stage("multiply"):
                self._add_sa(_stacked(Bp), _stacked(Sp), key)
        add_encoded(program, p, C, mu)
        return Bp, C

    def hash(self, parts: list[View], length: int, purpose: str) -> View:
        p, program = self.p, self.program
        with program.stage("hash"):
            if p.round1:
                return shake(program, p.shake, parts, length, _ROUND1_CUSTOMISATIONS[purpose])
            if purpose in _PREFIXES:
                parts = [program.constant(np.full((1, 1), _PREFIXES[purpose], np.uint8)), *parts]
            return shake(program, p.shake, parts, length)

    def join(self, out: View, *parts: View) -> View:
        for place, part in zip(_split(out, *(part.cols for part in parts[:-1])), parts, strict=True):
            copy(self.program, place, part)
        return out


def _split(data: View, *lengths: int) -> list[View]:
    """Cut off columns of these lengths; the last piece is the rest."""
    edges = [0, *itertools.accumulate(lengths), data.cols]
    return [data.part(cols=slice(*edge)) for edge in itertools.pairwise(edges)]


def _stacked(matrices: View) -> View:
    """Matrices of 8 rows, one below the other, from a row for each."""
    return matrices.reshape(NBAR * matrices.rows, matrices.cols // NBAR)
