"""This module makes test jobs for the matrix engine: the operands of a product, with the reference's result."""

import dataclasses
import functools
import hashlib
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from frodolab.hardware.design import TABLES
from frodolab.params import LEN_SEED_A, NBAR, Params
from frodolab.reference.functions import Functions
from frodolab.reference.matrices import Matrix, add, reshape, subtract, transpose
from frodolab.vectors.tracing import trace

Entries = NDArray[np.int64]


class Operand(NamedTuple):
    """An Operand is a matrix to load into one of the matrix unit's memories.

    If `table` is not 0, the entries are random words, which the sampler turns into noise with that CDF table.
    """

    entries: Entries
    table: int = 0


@dataclasses.dataclass(frozen=True)
class Job:
    """A Job is one product as the engine sees it, with the matrices transposed as its mode requires.

    The engine multiplies `stored` with A, which it generates from `seed`, or else with the streamed `lines`. The result
    accumulates on `addend`.
    """

    name: str
    mode: str
    n: int
    q_bits: int
    stored: Operand
    addend: Operand
    expected: Entries
    seed: bytes = bytes(LEN_SEED_A)
    lines: Entries | None = None


def _noise(p: Params, words: list[int] | Entries, columns: int) -> Operand:
    return Operand(np.array(words).reshape(-1, columns), 1 + TABLES.index(p.table))


def _as(p: Params, name: str, seedA: bytes, r: list[int], B: Matrix) -> Job:
    E = _noise(p, r[NBAR * p.n : 2 * NBAR * p.n], NBAR)
    ST = _noise(p, r[: NBAR * p.n], p.n)
    return Job(name, "as", p.n, p.D, ST, E._replace(entries=E.entries.T), np.array(B).T, seedA)


def _sa(p: Params, name: str, seedA: bytes, r: list[int], Bp: Matrix) -> Job:
    Sp, Ep = _noise(p, r[: NBAR * p.n], p.n), _noise(p, r[NBAR * p.n : 2 * NBAR * p.n], p.n)
    return Job(name, "sa", p.n, p.D, Sp, Ep, np.array(Bp), seedA)


def _sb(p: Params, name: str, B: Matrix, r: list[int], V: Matrix) -> Job:
    Sp, Epp = _noise(p, r[: NBAR * p.n], p.n), _noise(p, r[2 * NBAR * p.n :], NBAR)
    return Job(name, "sb", p.n, p.D, Sp, Epp, np.array(V), lines=np.array(B))


def _bs(p: Params, name: str, ST: Matrix, Bp: Matrix, C: Matrix, M: Matrix) -> Job:
    stored, addend = Operand(np.array(ST)), Operand(np.array(C).T)
    return Job(name, "bs", p.n, p.D, stored, addend, np.array(M).T, lines=np.array(Bp))


def _masked(p: Params, name: str, ST: Matrix, Bp: Matrix, C: Matrix, M: Matrix, seed: bytes) -> Job:
    """Return the job for C − B'S with S in two shares, S = S0 + S1, where S0 is uniform.

    The two halves of the result must add up to M, and neither of them is M.
    """
    S0 = reshape(_words(seed, "share", NBAR * p.n), p.n)
    M0 = subtract(C, Functions(p).multiply(Bp, transpose(S0)), p.q)
    addend, expected = np.hstack([C, np.zeros_like(C)]), np.hstack([M0, subtract(M, M0, p.q)])
    shares = np.array(S0 + subtract(ST, S0, 2**16))
    return Job(name, "bs-masked", p.n, p.D, Operand(np.array(Bp)), Operand(addend), expected, lines=shares)


def _words(seed: bytes, purpose: str, count: int) -> list[int]:
    words: list[int] = np.frombuffer(hashlib.shake_128(purpose.encode() + seed).digest(2 * count), "<u2").tolist()
    return words


@functools.lru_cache(maxsize=32)
def from_seed(p: Params, mode: str, seed: bytes) -> Job:
    """Return a job of this mode, with operands derived from `seed`."""
    f, n, q = Functions(p), p.n, p.q
    seedA, r = hashlib.shake_128(b"A" + seed).digest(LEN_SEED_A), _words(seed, "r", 2 * NBAR * n + NBAR * NBAR)
    S, noise = f.sample_matrix(r[: NBAR * n], n), r[NBAR * n : 2 * NBAR * n]
    other = [word % q for word in _words(seed, "B", NBAR * n + NBAR * NBAR)]
    if mode == "as":
        return _as(p, "", seedA, r, add(f.multiply(f.gen(seedA), transpose(S)), f.sample_matrix(noise, NBAR), q))
    if mode == "sa":
        return _sa(p, "", seedA, r, add(f.multiply(S, f.gen(seedA)), f.sample_matrix(noise, n), q))
    if mode == "sb":
        B = reshape(other[: NBAR * n], NBAR)
        return _sb(p, "", B, r, add(f.multiply(S, B), f.sample_matrix(r[2 * NBAR * n :], NBAR), q))
    Bp, C = reshape(other[: NBAR * n], n), reshape(other[NBAR * n :], NBAR)
    M = subtract(C, f.multiply(Bp, transpose(S)), q)
    return _bs(p, "", S, Bp, C, M) if mode == "bs" else _masked(p, "", S, Bp, C, M, seed)


def from_record(p: Params, record: int, seed: bytes) -> list[Job]:
    """Return a job for each product of KeyGen, Encaps and Decaps in a known-answer record. `seed` picks the shares."""
    keygen, encaps, decaps = trace(p, record=record).values()
    decryption = [decaps[name] for name in ("ST", "Bp", "C", "M")]
    return [
        _as(p, "KeyGen", keygen["seedA"], keygen["r"], keygen["B"]),
        _sa(p, "Encaps", encaps["seedA"], encaps["r"], encaps["Bp"]),
        _sb(p, "Encaps", encaps["B"], encaps["r"], encaps["V"]),
        _bs(p, "Decaps", *decryption),
        _masked(p, "Decaps", *decryption, seed=seed),  # type: ignore[misc]
        _sa(p, "Decaps", decaps["seedA"], decaps["r"], decaps["Bpp"]),
        _sb(p, "Decaps", decaps["B"], decaps["r"], decaps["V"]),
    ]
