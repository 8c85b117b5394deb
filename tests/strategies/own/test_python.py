import numpy as np
import pytest
from helpers import SEED, random_words, reference_a, reference_product
from numba import njit

import frodolab


def in_numpy(out, x, y):
    assert all(array.flags.c_contiguous and array.dtype == np.uint16 for array in (out, x, y))
    out += x @ y


def loops(out, x, y):
    for i in range(x.shape[0]):
        for k in range(x.shape[1]):
            for j in range(y.shape[1]):
                out[i, j] += x[i, k] * y[k, j]


@pytest.mark.parametrize("function", [in_numpy, njit(loops), njit("void(u2[:, ::1], u2[:, ::1], u2[:, ::1])")(loops)])
def test_a_function_works_everywhere(function, rng):
    mine, s = frodolab.strategy(function, name="mine"), random_words(rng, 9, 75)
    for name in ("FrodoKEM-976-AES", "FrodoKEM-976-SHAKE"):
        a, stored = frodolab.PublicMatrix(name, SEED, n=75), reference_a(name, 75)
        for spec in (mine, function, "mine", "strassen(levels=2, leaf=mine)"):
            assert np.array_equal(frodolab.matmul(s, a, strategy=spec), reference_product(s, stored))
            assert np.array_equal(frodolab.matmul(a, s.T, strategy=spec), reference_product(stored, s.T))
    assert frodolab.check_strategy("strassen(leaf=mine)").ok  # which includes the KEM
