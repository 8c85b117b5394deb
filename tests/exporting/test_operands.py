"""Operands that an export's programs would get wrong give an error code."""

import ctypes
import re
from pathlib import Path

import numpy as np
import pytest
from exported import make, needs, on_x86, program, run
from helpers import SEED, random_words, reference_a

import frodolab
from frodolab import reference

NAME = "FrodoKEM-640-AES"
HERE = Path(__file__).parent
S_TOO_WIDE, ZERO_SEED = -5, -6
pytestmark = [pytest.mark.slow, needs("make", "cc")]

LOW_BYTES_OF_S = """
#include <stddef.h>
#include <stdint.h>
void kernel(uint16_t *out, const uint16_t *x, const uint16_t *y, size_t m, size_t k, size_t n) {
    for (size_t i = 0; i < m; i++)
        for (size_t p = 0; p < k; p++)
            for (size_t j = 0; j < n; j++) out[i * n + j] += (int8_t)x[i * k + p] * y[p * n + j];
}
"""


def exported_with_a_small_s(folder, isa="auto"):
    (folder / "bytes.c").write_text(LOW_BYTES_OF_S)
    strategy = f'{folder}/bytes.c:kernel(small_s=True, products="sa")'
    return frodolab.export(NAME, folder / "lib", strategy, isa=isa)


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    folder = exported_with_a_small_s(tmp_path_factory.mktemp("small"))
    make(folder)
    return folder


def test_a_wide_s_gives_an_error_and_leaves_out_as_it_was(small, rng):
    product = ctypes.CDLL(str(small / "libfrodokem.so")).frodo_mul_add_sa_plus_e
    s, e = rng.integers(-12, 13, (8, 640)).astype(np.uint16), random_words(rng, 8, 640)
    out = np.empty_like(e)
    assert product(out.ctypes, s.ctypes, e.ctypes, SEED) == 1
    assert np.array_equal(out % 2**15, (s @ reference_a(NAME) + e) % 2**15)
    before = out.copy()
    for place in (0, 2561, s.size - 1):
        for entry in (13, -13, 256, 2**15 - 12, 2**15, 2**15 + 12):
            wide = s.copy()
            wide.flat[place] = entry % 2**16
            assert product(out.ctypes, wide.ctypes, e.ctypes, SEED) == S_TOO_WIDE
    assert np.array_equal(out, before)
    assert "`frodo_mul_add_sa_plus_e` returns `FRODOKEM_S_TOO_WIDE`" in (small / "README.md").read_text()


def test_the_product_that_the_strategy_leaves_to_us_takes_any_s(small, rng):
    product = ctypes.CDLL(str(small / "libfrodokem.so")).frodo_mul_add_as_plus_e
    s, e = random_words(rng, 8, 640), random_words(rng, 640, 8)
    out = np.empty_like(e)
    assert product(out.ctypes, s.ctypes, e.ctypes, SEED) == 1
    assert np.array_equal(out % 2**15, (reference_a(NAME) @ s.T + e) % 2**15)


def test_the_range_test_leaves_no_secret_behind(small):
    assert "operation" not in run(program(small, HERE / "residue.c"))


@on_x86
@needs("valgrind")
def test_the_range_test_is_constant_time(tmp_path):
    assert "ok: no branch and no address" in make(exported_with_a_small_s(tmp_path, "avx2"), "ct")


@pytest.mark.filterwarnings("ignore:.*non-standard")
def test_xoshiro_refuses_a_seed_of_zeros_as_the_reference_does(tmp_path):
    p = frodolab.params.lookup("FrodoKEM-640-xoshiro")
    make(frodolab.export(p, tmp_path))
    c, header = ctypes.CDLL(str(tmp_path / "libfrodokem.so")), (tmp_path / "frodokem.h").read_text()
    room, key = (
        ctypes.create_string_buffer(int(re.search(rf"{name}_BYTES (\d+)", header)[1]))
        for name in ("WORKSPACE", "PREPARED")
    )
    ct, ss, matrix = (ctypes.create_string_buffer(3 * p.length(name)) for name in ("ct", "ss", "sk"))
    pk, sk = reference.KEM(p).keygen(bytes(p.length("keygen coins")))
    bad_pk = bytes(16) + pk[16:]
    bad_sk = sk.replace(pk, bad_pk)
    with pytest.raises(ValueError, match="all zeros"):
        reference.KEM(p).encaps(bad_pk)
    one, two, three = map(ctypes.c_size_t, (1, 2, 3))
    assert c.crypto_kem_enc_each(ct, ss, 3 * pk, None, three, room) == 0
    assert c.crypto_kem_enc_each(ct, ss, 2 * pk + bad_pk, None, three, room) == ZERO_SEED
    assert not any(ct.raw + ss.raw)
    statuses = [
        c.crypto_kem_enc(ct, ss, bad_pk),
        c.crypto_kem_dec(ss, ct, bad_sk),
        *(c.crypto_kem_enc_batch(ct, ss, bad_pk, None, count, room) for count in (one, two, three)),
        *(c.crypto_kem_dec_batch(ss, ct, bad_sk, count, room) for count in (one, two, three)),
        c.crypto_kem_dec_each(ss, ct, sk + bad_sk, two, room),
        c.crypto_kem_prepare_pk(key, bad_pk),
        c.crypto_kem_prepare_sk(key, bad_sk),
        c.frodo_mul_add_sa_plus_e(matrix, bytes(16 * p.n), matrix, bytes(16)),
        c.frodo_mul_add_as_plus_e(matrix, bytes(16 * p.n), matrix, bytes(16)),
    ]
    assert set(statuses) == {ZERO_SEED}, statuses
