import numpy as np
from helpers import SEED

from frodolab.program import memory

ONES = np.ones((8, 40), int)


def test_the_fast_address_is_numpys():
    for array in (ONES, ONES[3:], np.frombuffer(SEED, np.uint8, offset=1)):
        assert memory.address(array) == array.ctypes.data
