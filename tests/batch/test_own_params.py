"""Parameter sets that users make themselves: the fast KEM equals the reference, or says why it cannot."""

import dataclasses

import numpy as np
import pytest
from helpers import flip, instruction_sets
from hypothesis import given, settings
from hypothesis import strategies as st

import frodolab
from frodolab import KEM, params, reference

pytestmark = pytest.mark.filterwarnings("ignore:.*is non-standard")
BASE = dataclasses.replace(params.lookup("FrodoKEM-640-AES"), name="mine")


@st.composite
def parameter_sets(draw, bits, sizes):
    D, round1 = draw(bits), draw(st.booleans())
    B = draw(st.sampled_from([B for B in (1, 2, 3, 9, 12) if B < D]))
    return params.Params(
        name="mine",
        n=draw(sizes.filter(lambda n: D * n % 2 == 0)),
        D=D,
        B=B,
        len_sec=8 * B,
        len_se=draw(st.integers(0, 70)),
        len_salt=0 if round1 else draw(st.integers(0, 70)),
        generator=draw(st.sampled_from(["aes", "shake", "cshake", "xoshiro"])),
        shake=draw(st.sampled_from([128, 256])),
        table=tuple(draw(st.lists(st.integers(0, 2**15), max_size=3))),
        round1=round1,
    )


def assert_equals_the_reference(p, target="auto"):
    fast, slow, rng = KEM(p, isa=target), reference.KEM(p), np.random.default_rng(p.n)
    keygen_coins, *coins = (rng.bytes(p.length(f"{each} coins")) for each in ("keygen", "encaps", "encaps"))
    pk, sk = slow.keygen(keygen_coins)
    cts, secrets = map(list, zip(*(slow.encaps(pk, each) for each in coins), strict=True))
    received = [cts[0], flip(cts[1], 8 * (p.len_c1 + p.len_c2) - 1)]
    assert fast.keygen(keygen_coins) == (pk, sk)
    for public, secret in ((pk, sk), (fast.prepare(pk), fast.prepare(sk))):
        assert fast.encaps_batch(public, 2, coins=coins) == (cts, secrets)
        assert fast.decaps_batch(secret, received) == [slow.decaps(sk, ct) for ct in received]


def test_both_sides_agree_at_14_bits():
    kem = KEM(dataclasses.replace(BASE, D=14))
    pk, sk = kem.keygen(bytes(64))
    ct, ss = kem.encaps(pk, bytes(48))
    assert kem.decaps(sk, ct) == ss == reference.KEM(kem.params).encaps(pk, bytes(48))[1]


@settings(max_examples=8)
@given(parameter_sets(st.integers(13, 16), st.sampled_from([16, 32, 48, 80])))
@pytest.mark.slow
def test_usual_sets(p):
    assert_equals_the_reference(p)


@pytest.mark.slow
@settings(max_examples=6)
@given(parameter_sets(st.integers(2, 16), st.integers(1, 70)))
def test_any_modulus_and_size(p):
    assert_equals_the_reference(p)


@pytest.mark.slow
@settings(max_examples=60)
@given(parameter_sets(st.integers(2, 16), st.integers(1, 70)), st.sampled_from(list(instruction_sets().values())))
def test_any_set_on_any_instruction_set(p, target):
    assert_equals_the_reference(p, target)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"D": 17}, "D must be an integer from 1 to 16"),
        ({"n": 0}, "n must be an integer from 1"),
        ({"n": 641}, "D or n must be even"),
        ({"B": 15}, "B must be an integer from 1 to 14"),
        ({"B": 3}, "carry 24 bytes of mu, but len_sec is 16"),
        ({"len_salt": -1}, "len_salt must be"),
        ({"generator": "AES"}, "Did you mean 'aes'"),
        ({"shake": 512}, "128 or 256"),
        ({"round1": True}, "Round 1 has no salt"),
        ({"table": [1, 2]}, "must be a tuple"),
        ({"table": (-1, 2)}, "entry of table"),
    ],
)
def test_any_other_set_is_refused_with_the_reason(change, reason):
    with pytest.raises(frodolab.InputError, match=reason):
        KEM(dataclasses.replace(BASE, **change))


def test_a_matrix_of_more_than_16_bits_is_refused():
    with pytest.raises(frodolab.InputError, match="D must be"):
        frodolab.PublicMatrix(dataclasses.replace(BASE, D=17), bytes(16))
