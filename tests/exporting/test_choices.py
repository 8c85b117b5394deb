"""Each set, instruction set and strategy. An export's own test compares it with the official file, or the reference."""

import dataclasses
from pathlib import Path

import pytest
from exported import FOR_ARM, failing_make, make, needs, on_x86, program, run

import frodolab
from frodolab.params import lookup

pytestmark = [pytest.mark.slow, needs("make", "cc")]
NAME = "FrodoKEM-640-AES"
HERE = Path(__file__).parent
EXAMPLES = HERE.parent.parent / "examples"
QUICKLY = "CFLAGS=-O1 -Wall -Wextra"

ITS_OWN_A = """
#include <stdint.h>
static const uint16_t A[640 * 640] = {1};
int frodo_mul_add_sa_plus_e(uint16_t *out, const uint16_t *s, uint16_t *e, const uint8_t *seed) {
    for (int i = 0; i < 8 * 640; i++) out[i] = e[i] + (i % 640 ? 0 : s[i] * A[0]);
    return seed != 0;
}
"""


def checked(folder, *arguments):
    assert "ok: the products" in make(folder, "test", QUICKLY, *arguments)


@pytest.mark.parametrize("name", [NAME, "eFrodoKEM-976-SHAKE"])
def test_every_instruction_set_is_right_and_wipes(name, tmp_path):
    checked(frodolab.export(name, tmp_path, isa="all"))
    assert "operation" not in run(program(tmp_path, HERE / "residue.c"))
    run(program(tmp_path, HERE / "edges.c"))


def test_the_largest_set_passes_conform(tmp_path):
    make(frodolab.export("FrodoKEM-1344-AES", tmp_path), "all", "test")
    assert frodolab.conform(tmp_path / "libfrodokem.so")


@on_x86
@needs("aarch64-linux-gnu-gcc", "qemu-aarch64")
def test_x86_exports_for_arm(tmp_path):
    checked(frodolab.export(NAME, tmp_path, isa="neon"), *FOR_ARM)


@on_x86
@needs("aarch64-linux-gnu-gcc", "qemu-aarch64")
def test_c_that_cannot_run_here_is_exported_with_a_warning(tmp_path, monkeypatch):
    monkeypatch.setenv("CC", "aarch64-linux-gnu-gcc")
    (tmp_path / "k.c").write_text("""#include <arm_neon.h>
        #include <stddef.h>
        void k(uint16_t *o, const uint16_t *x, const uint16_t *y, size_t m, size_t k, size_t n) {
            for (size_t i = 0; i < m * k; i++)
                for (size_t j = 0; j < n; j++) o[i / k * n + j] += 1u * x[i] * y[i % k * n + j];
        }""")
    with pytest.warns(UserWarning, match="cannot run on this CPU, so it is untested"):
        assert (frodolab.export(NAME, tmp_path / "out", f"{tmp_path}/k.c:k", isa="neon") / "Makefile").exists()


@pytest.mark.filterwarnings("ignore:.*non-standard")
@pytest.mark.parametrize(
    "params",
    [
        "Round1-FrodoKEM-640-cSHAKE",
        "Round1-2017-FrodoKEM-640-AES",
        "FrodoKEM-640-xoshiro",
        dataclasses.replace(lookup(NAME), name='my "set" */', n=100, D=14),
    ],
    ids=str,
)
def test_other_sets(params, tmp_path):
    checked(frodolab.export(params, tmp_path))


@pytest.mark.parametrize(
    "strategy",
    [
        "rwcf",
        "strassen(levels=2)",
        f"{EXAMPLES}/in_numba.py:tiles",
        f"{EXAMPLES}/in_c.c:kernel",
        f"strassen(leaf={EXAMPLES}/in_c.c:kernel)",
    ],
    ids=lambda spec: spec.replace(f"{EXAMPLES}/", ""),
)
def test_strategies(strategy, tmp_path):
    checked(frodolab.export(NAME, tmp_path, strategy))
    assert "operation" not in run(program(tmp_path, HERE / "residue.c"))


def test_a_numba_function_that_makes_arrays_is_exported_with_a_warning(tmp_path):
    with pytest.warns(UserWarning, match="may call malloc"):
        checked(frodolab.export(NAME, tmp_path, f"{EXAMPLES}/fused.py:fused"))
    assert "may call malloc" in (tmp_path / "README.md").read_text()


def test_a_wrong_strategy_fails_the_export_s_test(tmp_path, monkeypatch):
    monkeypatch.setattr("frodolab.exporting.exporter._test_strategy", lambda *_: None)  # as for another CPU's code
    (tmp_path / "wrong.c").write_text(ITS_OWN_A)
    folder = frodolab.export(NAME, tmp_path / "out", f'native(file="{tmp_path}/wrong.c", params="{NAME}")')
    assert "FAILED" in failing_make(folder, "test", QUICKLY)


def test_what_cannot_leave_python_is_refused(tmp_path):
    run("cc", "-shared", "-fPIC", EXAMPLES / "in_c.c", "-o", tmp_path / "libk.so")
    for strategy, reason in (
        (f"{EXAMPLES}/in_numpy.py:plain", "calls back into Python"),
        (f"{EXAMPLES}/in_numpy.py:in_floats", "its `prepare`"),
        (f"{tmp_path}/libk.so:kernel", "built already"),
    ):
        with pytest.raises(frodolab.UnsupportedError, match=reason):
            frodolab.export(NAME, tmp_path / "out", strategy)
