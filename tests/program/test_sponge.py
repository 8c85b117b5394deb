import hashlib

import numpy as np
import pytest
from helpers import every_isa, run_program

from frodolab.program.elementwise import copy
from frodolab.program.sponge import RATES, Shake
from frodolab.program.steps import Program


@every_isa
@pytest.mark.parametrize("strength", [128, 256])
@pytest.mark.parametrize("count", [1, 11])
def test_shake_equals_hashlib_around_the_block_size(target, strength, count, rng):
    rate = RATES[strength]
    for length in (1, rate - 1, rate, rate + 1, 3 * rate):
        program = Program(target)
        result, given = program.operand("out", count, 400, 1), program.operand("given", count, length, 1)
        shake = Shake(program, strength, count)
        digests = shake.digests(count, 400)
        shake.run(digests, shake.messages(given))
        copy(program, result, digests.part(slice(count), slice(400)))
        messages, out = rng.integers(0, 256, (count, length), np.uint8), np.empty((count, 400), np.uint8)
        run_program(program, out=out, given=messages)
        expected = [hashlib.new(f"shake_{strength}", message.tobytes()).digest(400) for message in messages]
        assert [row.tobytes() for row in out] == expected
