"""This module makes test operands for one matrix product, with the reference's result."""

import functools
import hashlib
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from frodolab.m4.checks.oracle import Oracle, Sampler, extreme_samplers
from frodolab.params import LEN_SEED_A, NBAR, Params
from frodolab.reference.matrices import Matrix, add, reshape, transpose


class Problem(NamedTuple):
    """A Problem holds the operands of one matrix product, and the result that the reference gives for them."""

    operands: tuple[bytes, bytes, bytes]  # out, s, and the seed or the other matrix
    expected: Matrix
    remark: str = ""  # describes the operands in the message of a failure


def _stored(matrix: Matrix) -> bytes:
    return np.array(matrix).astype("<u2").tobytes()


def _problem(p: Params, product: str, seed: bytes, samplers: list[Sampler], *, full: bool = False) -> Problem:
    """Return operands derived from `seed`, in which each row of s comes from its own sampler.

    The first sampler also fills out. With `full`, every entry of B or B' is q − 1.
    """
    f, size = Oracle(p, samplers[0]), 2 * NBAR * p.n
    seedA, noise, errors, other = (hashlib.shake_128(bytes([i]) + seed).digest(size) for i in range(4))
    seedA = seedA[:LEN_SEED_A]
    words = reshape([0xFFFE, 0xFFFF, *f.words(noise)[2:]], p.n)  # with both ends of the sampler's range
    s = [list(map(sampler, row)) for sampler, row in zip(samplers, words, strict=True)]
    entries = [p.q - 1 if full else word % p.q for word in f.words(other)]
    if product in ("as", "sa"):
        matrix, operand = f.gen(seedA), seedA
    else:
        matrix, operand = reshape(entries, NBAR if product == "sb" else p.n), _stored([entries])
    result = f.multiply(s, matrix) if product.startswith("s") else f.multiply(matrix, transpose(s))
    e = f.sample_matrix(f.words(errors)[: len(result) * len(result[0])], len(result[0]))
    return Problem((_stored(e), _stored(s), operand), add(result, e, p.q))


@functools.lru_cache(maxsize=4)
def sampled(p: Params, product: str, seed: bytes) -> Problem:
    """Return operands with the distribution that they have in the KEM."""
    return _problem(p, product, seed, [Oracle(p).sample] * NBAR)


def extremes(p: Params, product: str, seed: bytes) -> Iterator[Problem]:
    """Yield operands that differ from those of `sampled` only in s and out, which are the secret ones."""
    for entries, sampler in extreme_samplers(p).items():
        yield _problem(p, product, seed, [sampler] * NBAR)._replace(remark=f" with s and out {entries}")


def mixed(p: Params, product: str) -> Iterator[Problem]:
    """Yield one or two problems for a quick self-test, in which half of the rows of s are sampled and half extreme."""
    extreme = list(extreme_samplers(p).values())
    samplers = [Oracle(p).sample] * (NBAR - len(extreme)) + extreme
    yield _problem(p, product, b"mixed", samplers)
    if "a" not in product:
        remark = f" with extreme rows in s, and the other matrix all {p.q - 1}"
        yield _problem(p, product, b"mixed", samplers, full=True)._replace(remark=remark)
