import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from helpers import SEED, random_words, reference_a, reference_product

import frodolab

A = frodolab.PublicMatrix("FrodoKEM-640-AES", SEED, n=40)
ONES = np.ones((8, 40), int)


@pytest.mark.parametrize("dtype", ["i1", "u1", "i2", "u2", ">u2", "i4", ">i8", "u8", "?"])
def test_any_integer_type_and_layout_is_taken_modulo_2_to_the_16(dtype, rng):
    x, y = rng.integers(-(2**62), 2**62, (2, 18, 18)).astype(dtype)
    x.flags.writeable = False
    for view in (x, x.T, x[::-1], x[::2], np.broadcast_to(x[0], (3, 18))):
        result = frodolab.matmul(view, y.T)
        assert result.dtype == np.uint16
        assert np.array_equal(result, reference_product(view, y.T))


def test_words_at_an_odd_address(rng):
    x = np.frombuffer(rng.bytes(1 + 2 * 8 * 40), np.uint16, offset=1).reshape(8, 40)
    assert np.array_equal(frodolab.matmul(x, A), reference_product(x, reference_a(A.params.name, 40), q=2**15))


def test_lists_of_integers_that_fit_no_dtype():
    assert frodolab.matmul([[2**70 + 3, -1]], [[5], [2**63 + 2]]).tolist() == [[13]]


@pytest.mark.parametrize("shape", [(0, 3, 4), (3, 0, 4), (3, 4, 0)])
def test_empty_dimensions(shape):
    m, k, n = shape
    assert np.array_equal(
        frodolab.matmul(np.ones((m, k), int), np.ones((k, n), int), np.full((m, n), 7)), np.full((m, n), 7)
    )


@pytest.mark.parametrize("q", [None, 2, 256, 2**16])
def test_a_generated_matrix_acts_like_its_stored_form_for_every_q(q, rng):
    s, stored = random_words(rng, 8, 40), reference_a(A.params.name, 40)
    assert np.array_equal(frodolab.matmul(s, A, q=q), reference_product(s, stored, q=q or 2**15))
    assert np.array_equal(frodolab.matmul(A, A, q=q), reference_product(stored, stored, q=q or 2**15))


def test_threads_share_plans_but_not_workspaces(rng):
    inputs = [random_words(rng, 24, 40) for _ in range(4)]
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda s: frodolab.matmul(s, A, strategy="strassen"), inputs * 200))
    expected = [reference_product(s, reference_a(A.params.name, 40), q=2**15) for s in inputs]
    assert np.array_equal(results, expected * 200)


@pytest.mark.parametrize(
    ("arguments", "options", "error", "message"),
    [
        ((ONES, ONES), {}, ValueError, "x has 40 columns, but y has 8 rows"),
        ((ONES, A, ONES.T), {}, ValueError, "add must be 8 × 40"),
        ((ONES[0], A), {}, ValueError, "two dimensions"),
        ((ONES * 1.0, A), {}, TypeError, "integers, got float64"),
        ((None, A), {}, TypeError, "got None"),
        (([[1, 2], [3]], A), {}, ValueError, "rows differ"),
        ((np.ma.masked_equal(ONES, 1), A), {}, ValueError, "masked"),
        ((ONES, A), {"q": 3329}, ValueError, "power of two"),
        ((ONES, A), {"q": 2**17}, ValueError, "from 2 to 65536"),
        ((ONES, A), {"strategy": "strasen"}, ValueError, "Did you mean 'strassen'"),
        ((ONES, A), {"strategy": "strassen(level=2)"}, ValueError, "Did you mean 'levels'"),
        ((ONES, A), {"strategy": "strassen(levels=5)"}, ValueError, "from 1 to 4, got 5"),
        ((ONES, A), {"strategy": "strassen(leaf=3)"}, ValueError, "Unknown strategy '3'"),
        ((ONES, A), {"strategy": "rwcf(panel=True)"}, TypeError, "panel must be an integer"),
        ((ONES, A), {"strategy": "rwcf(4, panel=4)"}, ValueError, "twice"),
        ((ONES, A), {"strategy": "tiled(x=1)"}, ValueError, "There are none"),
        ((ONES, A), {"strategy": "rwcf(panel=4"}, ValueError, "Cannot read"),
        ((ONES, A), {"strategy": "__import__('os').getcwd()"}, ValueError, "Cannot read"),
        ((ONES, A), {"strategy": ["rwcf"]}, TypeError, "A strategy is a function or"),
    ],
)
def test_bad_input_gets_a_clear_error(arguments, options, error, message):
    with pytest.raises(error, match=message):
        frodolab.matmul(*arguments, **options)


def test_a_size_beyond_memory_is_refused_at_once():
    with pytest.raises(frodolab.UnsupportedError, match="GB of memory"):
        frodolab.matmul(np.ones((10**7, 1), np.uint16), np.ones((1, 10**7), np.uint16))


def test_a_plan_names_what_auto_picks():
    plan = frodolab.plan(np.ones((1024, 40), int), A, isa="portable")
    assert str(plan).startswith("tiled on portable: S'A, (1024 × 40) @ (40 × 40) modulo 32768, A generated with AES")


def test_strassen_allocates_nothing_but_its_result():
    a, s = frodolab.PublicMatrix("FrodoKEM-640-AES", SEED), np.ones((8, 640), np.uint16)
    frodolab.matmul(s, a, strategy="strassen(levels=2)")
    tracemalloc.start()
    frodolab.matmul(s, a, strategy="strassen(levels=2)")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < s.nbytes + 2048
