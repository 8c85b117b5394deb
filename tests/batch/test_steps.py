"""The small compiled steps alone, where re-encryption cannot hide a fault."""

import numpy as np
import pytest
from helpers import every_isa, random_words, run_steps

from frodolab import params
from frodolab.batch import packing, secret
from frodolab.program.elementwise import copy
from frodolab.reference.functions import Functions
from frodolab.reference.matrices import flatten, reshape

every_level = pytest.mark.parametrize("p", params.SETS[:6:2], ids=str)


@every_isa
@every_level
def test_all_sampler_inputs(target, p):
    words = np.arange(2**16, dtype=np.uint16).reshape(2, -1)
    result = run_steps(target, lambda w, *views: secret.sample(w, p, *views), np.empty_like(words), words)
    assert result.view(np.int16).ravel().tolist() == list(map(Functions(p).sample, range(2**16)))


@every_isa
@every_level
def test_decode_of_every_entry_and_encode(target, p):
    f, m = Functions(p), np.arange(2**16, dtype=np.uint16).reshape(-1, 64)
    mu = run_steps(target, lambda w, *views: secret.decode(w, p, *views), np.empty((len(m), p.len_sec), np.uint8), m)
    assert [row.tobytes() for row in mu] == [f.decode(reshape(row, 8)) for row in (m & p.q - 1).tolist()]
    mu = np.random.default_rng(1).integers(0, 256, (20, p.len_sec), np.uint8)
    c = run_steps(target, lambda w, *views: secret.add_encoded(w, p, *views), np.zeros((20, 64), np.uint16), mu)
    assert c.tolist() == [flatten(f.encode(row.tobytes())) for row in mu]


@every_isa
@every_level
def test_pack_and_unpack(target, p, rng):
    def pack(program, out, entries):
        inside = program.dense_scratch(entries.rows, entries.cols)
        copy(program, inside, entries)
        copy(program, out, packing.pack(program, p, inside))

    entries = random_words(rng, 3, 192)
    packed = run_steps(target, pack, np.full((3, 24 * p.D), 0xFF, np.uint8), entries)
    assert [row.tobytes() for row in packed] == [Functions(p).pack([row]) for row in entries.tolist()]
    back = run_steps(target, lambda w, out, b: copy(w, out, packing.unpack(w, p, b)), np.empty_like(entries), packed)
    assert np.array_equal(back, entries & p.q - 1)


@every_isa
def test_the_comparison_sees_every_bit(target):
    length = 150  # not a whole number of vectors
    x = np.zeros((8 * length + 1, length), np.uint8)
    y = np.packbits(np.eye(len(x), 8 * length, dtype=np.uint8), axis=1)  # one bit in each row but the last
    k = run_steps(
        target, secret.reject_unless_equal, np.full((len(x), 24), 5, np.uint8), np.full((1, 24), 9, np.uint8), x, y
    )
    assert (k[:-1] == 9).all()
    assert (k[-1] == 5).all()
