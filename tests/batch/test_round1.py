"""What Round 1 does differently. Its official files are checked beside those of the other sets."""

import pytest
from helpers import flip, kat_records

from frodolab import KEM, reference

NAME = "Round1-FrodoKEM-640-cSHAKE"


@pytest.mark.parametrize("name", [NAME, "Round1-FrodoKEM-976-AES", "Round1-2017-FrodoKEM-640-AES"])
def test_batches_and_prepared_keys_equal_the_reference(name, rng):
    kem, slow = KEM(name), reference.KEM(name)
    pk, sk = kem.keygen()
    coins = [rng.bytes(kem.params.len_sec) for _ in range(11)]
    cts, secrets = kem.encaps_batch(pk, 11, coins=coins)
    assert (cts[-1], secrets[-1]) == slow.encaps(pk, coins[-1])
    for key in (pk, sk):
        assert kem.encaps_batch(kem.prepare(key), 11, coins=coins, threads=2) == (cts, secrets)
    cts[9] = flip(cts[9], 8 * len(cts[9]) - 1)  # in d
    secrets[9] = slow.decaps(sk, cts[9])
    assert kem.decaps_batch(sk, cts) == kem.decaps_batch(kem.prepare(sk), cts, threads=2) == secrets


def test_a_wrong_d_is_rejected_and_the_recomputed_one_is_hashed():
    [record] = kat_records(KEM(NAME), 1)
    sk, ct = record["sk"], record["ct"]
    first, last = (KEM(NAME).decaps(sk, flip(ct, 8 * len(ct) - back)) for back in (128, 1))
    assert first == last != record["ss"]


def test_a_key_of_the_current_scheme_is_named():
    with pytest.raises(ValueError, match=r"19872 bytes.*got 19888. That length fits FrodoKEM-640-SHAKE"):
        KEM(NAME).decaps(bytes(19888), bytes(9736))
