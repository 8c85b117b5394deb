"""Every strategy against the reference, on every instruction set."""

import numpy as np
import pytest
from helpers import (
    SEED,
    SOURCES,
    instruction_sets,
    random_words,
    reference_a,
    reference_product,
    run_guarded,
    slow_unless,
)
from hypothesis import given, settings
from hypothesis import strategies as st

import frodolab
from frodolab.simd import isa
from frodolab.strategies.problem import Problem
from frodolab.strategies.registry import BUILT_IN

SPECS = [
    *(name for name in BUILT_IN if name not in ("scheme", "native", "amx")),
    "strassen-winograd(levels=2, leaf=tiled)",
    "rwcf(panel=3)",
    "rwcf(panel=16)",
    "strassen(levels=2, leaf=tiled)",
    "strassen(levels=3, leaf=transpose)",
    "strassen(levels=4)",
    "strassen(leaf=numpy)",
]
BEST = isa.resolve()
BY_COLUMNS = {"x64", "transpose", "columns", "inner-product"}

QUICK_SPECS = [spec for spec in SPECS if "levels=3" not in spec and "levels=4" not in spec]
# What the quick suite compiles for lesser instruction sets too: the paper's kernels but the costly `strassen`,
# and the one that auto leans on.
QUICK_ELSEWHERE = {"avx2": {"x64", "transpose", "rwcf", "tiled"}, "portable": {"rwcf", "tiled"}}

every_spec = pytest.mark.parametrize("spec", [slow_unless(spec in QUICK_SPECS, spec) for spec in SPECS])
every_spec_on_every_isa = pytest.mark.parametrize(
    ("spec", "target"),
    [
        slow_unless(
            spec in (QUICK_SPECS if target == BEST else QUICK_ELSEWHERE.get(name, ())),
            spec,
            target,
            id=f"{spec}-{name}",
        )
        for spec in SPECS
        for name, target in instruction_sets().items()
    ],
)
best_isa_quickly = pytest.mark.parametrize(
    "target", [slow_unless(target == BEST, target, id=name) for name, target in instruction_sets().items()]
)
sides = st.integers(1, 70) | st.sampled_from([8, 16, 32, 64, 96, 128, 135])


@every_spec_on_every_isa
@settings(max_examples=25)
@given(m=sides, k=sides, n=sides, product=st.sampled_from(["sa", "as"]), seed=st.integers(0, 2**32))
def test_stored_matrices_of_any_shape(target, spec, m, k, n, product, seed):
    rng = np.random.default_rng(seed)
    x, y, e = random_words(rng, m, k), random_words(rng, k, n), random_words(rng, m, n)
    s, a = (x, y) if product == "sa" else (y, x)
    result = run_guarded(Problem(target, product, "stored", m, k, n), spec, s, a, e)
    assert np.array_equal(result, reference_product(x, y, e))


@every_spec_on_every_isa
@settings(max_examples=16)
@given(rows=st.sampled_from([1, 4, 8, 12, 17]), n=sides, source=st.sampled_from(list(SOURCES)))
def test_generated_matrices_of_any_size(target, spec, rows, n, source):
    rng, seed = np.random.default_rng(n), np.frombuffer(SEED, np.uint8)
    a = reference_a(SOURCES[source], n)
    s, e = random_words(rng, n, rows), random_words(rng, n, rows)
    result = run_guarded(Problem(target, "as", source, n, n, rows), spec, s, seed, e)
    assert np.array_equal(result, reference_product(a, s, e))
    if source == "aes" or spec not in ({"columns"} if source == "xoshiro" else BY_COLUMNS):
        s, e = s.reshape(rows, n), e.reshape(rows, n)
        result = run_guarded(Problem(target, "sa", source, rows, n, n), spec, s, seed, e)
        assert np.array_equal(result, reference_product(s, a, e))


@pytest.fixture(
    scope="module", params=["FrodoKEM-640-SHAKE", *(slow_unless(False, f"FrodoKEM-{n}-AES") for n in (976, 1344))]
)
def full_size(request):
    a, rng = frodolab.PublicMatrix(request.param, SEED), np.random.default_rng(1)
    s, e, stored = random_words(rng, 8, a.shape[0]), random_words(rng, 8, a.shape[0]), reference_a(request.param)
    return a, stored, s, e, reference_product(s, stored, e, a.q), reference_product(stored, s.T, e.T, a.q)


@best_isa_quickly
def test_full_sizes(target, full_size):
    a, stored, s, e, sa, as_ = full_size
    for spec in (
        "auto",
        "x64",
        "transpose",
        "rwcf",
        "tiled",
        "strassen",
        "strassen(levels=2, leaf=tiled)",
        "fused-strassen",
        "winograd",
        "inner-product",
        "row-by-chunk",
        "least-memory",
    ):
        options = {"strategy": spec, "isa": target, "q": a.q}
        assert np.array_equal(frodolab.matmul(a, s.T, e.T, **options), as_), spec
        assert np.array_equal(frodolab.matmul(s, stored, e, **options), sa), spec
        if a.params.generator == "aes" or spec not in BY_COLUMNS:
            # 40 rows reach the packed kernel; repeating 8 keeps the reference's share small.
            repeated = frodolab.matmul(np.tile(s, (5, 1)), a, np.tile(e, (5, 1)), **options)
            assert np.array_equal(repeated, np.tile(sa, (5, 1))), spec
            assert np.array_equal(frodolab.matmul(s, a, e, **options), sa), spec


@every_spec_on_every_isa
def test_extreme_entries_do_not_overflow(target, spec):
    for fill_x, fill_y in ((0xFFFF, 0xFFFF), (0x8000, 0x8000), (0x7FFF, 0x8001)):
        x, y = np.full((18, 67), fill_x, np.uint16), np.full((67, 64), fill_y, np.uint16)
        assert (frodolab.matmul(x, y, strategy=spec, isa=target) == 67 * fill_x * fill_y % 2**16).all()


@every_spec
def test_one_off_diagonal_entry_picks_the_right_row_and_column(spec):
    a, stored = frodolab.PublicMatrix("FrodoKEM-640-AES", SEED, n=48), reference_a("FrodoKEM-640-AES", 48)
    s = np.zeros((8, 48), np.int8)
    s[2, 5] = 1
    assert np.array_equal(frodolab.matmul(s, a, strategy=spec)[2], stored[5])
    assert np.array_equal(frodolab.matmul(a, s.T, strategy=spec)[:, 2], stored[:, 5])


@pytest.mark.parametrize("spec", sorted(BY_COLUMNS))
def test_shake_by_columns_is_refused(spec):
    with pytest.raises(frodolab.UnsupportedError, match=r"cannot generate.* by columns"):
        frodolab.matmul(np.ones((8, 640), int), frodolab.PublicMatrix("FrodoKEM-640-SHAKE", SEED), strategy=spec)


@pytest.mark.parametrize("name", SOURCES.values())
def test_least_memory_needs_little_more_than_a_row(name):
    a, s = frodolab.PublicMatrix(name, SEED), np.ones((8, 976), np.uint16)
    for operands in ((s, a), (a, s.T)):
        least = frodolab.plan(*operands, strategy="least-memory")
        assert (least.multiplications, least.generated) == (8 * 976**2, 976**2)
        assert 2 * 976 <= least.scratch_bytes <= 2 * 976 + 512
        assert frodolab.plan(*operands, strategy="row-by-chunk").scratch_bytes >= 8 * 2 * 976


@best_isa_quickly
@pytest.mark.parametrize(("m", "k", "n"), [(11, 102, 33), (9, 104, 70), (3, 106, 32), (2, 1400, 230)])
def test_mixed_with_each_remainder_of_its_thirds_and_with_several_blocks(target, m, k, n, rng):
    x, y, e = random_words(rng, m, k), random_words(rng, k, n), random_words(rng, m, n)
    out = run_guarded(Problem(target, "sa", "stored", m, k, n), "mixed", x, y, e)
    assert np.array_equal(out, reference_product(x, y, e))
