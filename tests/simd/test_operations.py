import numpy as np
import pytest
from helpers import random_words, reference_product
from numba import njit
from numba.core.errors import TypingError

from frodolab import simd


@pytest.mark.parametrize("lanes", [8, 16, 32])
def test_the_public_operations_under_njit_at_any_width(lanes, rng):
    SUMS, COLUMN, PAIR, ROW = (simd.Tile(*shape, lanes) for shape in ((4, 2), (4, 1), (2, 1), (1, 1)))

    @njit
    def both_ways(pairs, words, x, y):
        sums = simd.zeros(SUMS)
        for k in range(0, 6, 2):
            sums = simd.dot(sums, simd.broadcast_pairs(COLUMN, x, 0, k), simd.interleave(simd.load(PAIR, y, k, 0)))
        simd.store(simd.narrow(sums), pairs, 0, 0)
        total = simd.zeros(COLUMN)
        for k in range(6):
            total += simd.broadcast(COLUMN, x, 0, k) * simd.load(ROW, y, k, 0)
        simd.store(total, words, 0, 0)

    x, y, (pairs, words) = random_words(rng, 4, 6), random_words(rng, 6, lanes), np.zeros((2, 4, lanes), np.uint16)
    both_ways(pairs, words, x, y)
    assert np.array_equal([pairs, words], [reference_product(x, y)] * 2)
    with pytest.raises(TypingError, match="C-contiguous"):
        both_ways(pairs, words, x, np.tile(y, 2)[:, ::2])
