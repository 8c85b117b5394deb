import pickle

import numpy as np
import pytest
from helpers import SEED, every_isa, reference_a
from hypothesis import given, settings
from hypothesis import strategies as st

from frodolab import PublicMatrix
from frodolab.matrix.public import expand


@every_isa
@pytest.mark.parametrize("name", ["FrodoKEM-640-AES", "FrodoKEM-640-SHAKE", "FrodoKEM-976-AES"])
def test_standard_sizes_equal_the_reference(target, name):
    assert np.array_equal(expand(PublicMatrix(name, SEED), target), reference_a(name))


@every_isa
@settings(max_examples=20)
@given(seed=st.binary(min_size=16, max_size=16), n=st.integers(1, 300), kind=st.sampled_from(["AES", "SHAKE"]))
def test_any_seed_and_size_equals_the_reference(target, seed, n, kind):
    name = f"FrodoKEM-1344-{kind}"
    assert np.array_equal(expand(PublicMatrix(name, seed, n=n), target), reference_a(name, n, seed))


def test_it_keeps_its_own_seed_and_survives_pickling():
    seed = bytearray(SEED)
    a = PublicMatrix("frodokem640aes", seed, n=16)
    seed[0] ^= 1
    assert np.array_equal(pickle.loads(pickle.dumps(a)), reference_a("FrodoKEM-640-AES", 16))
    assert np.asarray(a, np.int64).dtype == np.int64


@pytest.mark.parametrize(
    ("seed", "n", "error", "message"),
    [
        (bytes(15), None, ValueError, "16 bytes, got 15"),
        ("00" * 16, None, TypeError, "got str"),
        (16, None, TypeError, "got int"),
        (SEED, 0, ValueError, "from 1 to 65536"),
        (SEED, 640.0, TypeError, "integer"),
    ],
)
def test_bad_input(seed, n, error, message):
    with pytest.raises(error, match=message):
        PublicMatrix("FrodoKEM-640-AES", seed, n=n)
