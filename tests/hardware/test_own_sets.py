import dataclasses

import pytest

import frodolab

SET = frodolab.params.lookup("FrodoKEM-640-AES")


@pytest.mark.parametrize(
    ("change", "message"),
    [({"n": 24}, "multiple of"), ({"n": 1360}, "n must be"), ({"table": (100, 32767)}, "only the tables")],
)
def test_a_set_that_the_engine_does_not_define_is_refused(change, message):
    with pytest.raises(frodolab.InputError, match=message):
        frodolab.hardware.simulate(dataclasses.replace(SET, name="mine", **change))
