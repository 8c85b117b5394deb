"""Faulty implementations, with coins and without."""

import io
import os

import pytest
from helpers import slow_unless
from mutants import MUTANTS, SAMPLER_MUTANTS, Correct, mutant, sampler_mutant

import frodolab
from frodolab import vectors

UNSEEN = ("A row of the largest 16-bit products overflows", "S'A assumes a multiple of 8 rows")  # by the operations
CAUSES = {
    "Decaps never rejects": "never rejects",
    "The comparison mishandles bit 15 (n = 976)": "bit 15",
    "Matrices are compared before reduction modulo q": None,
    "Decaps rejects everything after its first call": "state",  # the suite `threads` sees it too
    "Rejection takes only half of s": None,
    "Rejection uses k' for s": "with k' in the place of s",
    "Decode rounds halves to even": "halves to even",
    "Decode rounds halves down": "halves down",
    "Words of A are read big-endian": "words of a are read big-endian",
    "Pack assumes a zeroed output, and gets a dirty one": None,
    "The salted and ephemeral schemes are confused": "salted against ephemeral",
}
QUICK = ("The comparison skips C",)


class WithoutCoins:
    def __init__(self, kem):
        self.kem, self.decaps = kem, kem.decaps

    def keygen(self):
        return self.kem.keygen(os.urandom(self.kem.p.length("keygen coins")))

    def encaps(self, pk):
        return self.kem.encaps(pk, os.urandom(self.kem.p.length("encaps coins")))


def failures(kind, coins, **options):
    report = frodolab.conform(kind() if coins else WithoutCoins(kind()), kind.name, **options)
    assert not report.passed
    return [result for result in report.results if result.status == "failed"]


def causes(kind, coins, **options):
    return [result.cause.lower() for result in failures(kind, coins, **options) if result.cause]


@pytest.mark.parametrize(
    ("kind", "coins"),
    [
        slow_unless(kind.__doc__ in QUICK and not coins, kind, coins, id=f"{kind.__doc__}, {coins=}")
        for kind in MUTANTS
        for coins in (False, True)
        if kind.__doc__ not in UNSEEN and (not coins or "comparison" not in kind.__doc__)
    ],
)
def test_each_fault_is_caught_and_named(kind, coins):
    count = 20 if "sampler" in kind.__doc__ else 3
    is_hybrid = coins and "ephemeral" in kind.__doc__  # it takes a salt from the coins, and so is neither scheme
    found = causes(kind, coins, count=count)
    expected = CAUSES.get(kind.__doc__, kind.__doc__.lower())
    assert is_hybrid or (found and all(expected in cause for cause in found) if expected else not found), found


@pytest.mark.parametrize(
    "kind", [slow_unless(each.__doc__ == "T[3] +1", each, id=each.__doc__) for each in SAMPLER_MUTANTS]
)
def test_a_table_entry_that_is_off_by_one_is_caught_without_coins(kind):
    found = failures(kind, coins=False, count=80, skip=["keys", "decapsulation", "rejection", "lengths", "threads"])
    assert f"entry {kind.__doc__[2:].partition(']')[0]} of the sampler's table is not" in found[0].cause


def keygen_with(**methods):
    """The fault is in KeyGen alone, so only statistics can see it."""
    return mutant("", keygen=lambda self, coins: mutant("", **methods)().keygen(coins))


INSIDE = [
    (keygen_with(mul_as=lambda self, A, ST, E: Correct.mul_as(self, A, ST, 0)), "error term e is missing"),
    (keygen_with(mul_as=lambda self, A, ST, E: Correct.mul_as(self, A, ST, ST)), "fresh words of their own"),
    (keygen_with(sample=lambda self, r: abs(Correct.sample(self, r))), "signs are biased"),
    (keygen_with(sample=lambda self, r: sampler_mutant(2, 1000)().sample(r)), "entry 2 of the sampler's table"),
    (mutant("", keygen=lambda self, c: Correct.keygen(self, bytes(1) + c[1:])), "s is not filled"),
    (mutant("", mul_sa=lambda self, S, A, E: Correct.mul_sa(self, S, A, 0 * E)), "error term e' is missing"),
    (mutant("", mul_sa=lambda self, S, A, E: Correct.mul_sa(self, S, A.T, E)), "a is transposed"),
    (mutant("", encaps=lambda self, pk, c: Correct.encaps(self, pk, c[:16] + bytes(32))), "the salt is not filled"),
]


@pytest.mark.parametrize(("kind", "cause"), [slow_unless(index % 5 == 0, *each) for index, each in enumerate(INSIDE)])
def test_it_looks_inside_keys_and_ciphertexts(kind, cause):
    found = failures(kind, coins=False, count=20, skip=["decapsulation", "rejection", "lengths", "threads"])
    assert cause in " ".join(line for result in found for line in result.explanation()).lower()


@pytest.mark.slow
def test_the_saved_case_goes_to_trace_and_diff(tmp_path):
    [failed] = failures(MUTANTS[2], coins=True, count=1, out=tmp_path)
    assert vectors.trace(Correct.name, file=failed.file)["decaps"]["accepted"] is False
    assert vectors.diff(Correct.name, failed.file).name == "ss"
    wrong_key = failures(keygen_with(sample=lambda self, r: 0 * r), coins=True, count=1)[0]
    assert vectors.diff(Correct.name, io.BytesIO(wrong_key.case.encode())).place.startswith("B[0,")
