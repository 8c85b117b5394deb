import re

import pytest
from helpers import cli

SOURCE = """#include <stddef.h>
#include <stdint.h>
void kernel(uint16_t *out, uint16_t *x, volatile uint16_t *y, size_t m, size_t k, size_t n) {
    for (size_t i = 0; i < m; i++) for (size_t l = 0; l < k; l++) for (size_t j = 0; j < n; j++)
        out[i * n + j] += (uint32_t)ENTRY * y[l * n + j];
    FAULT;
}
"""


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda fault, entry="x[i * k + l]": (tmp_path / "k.c").write_text(
        SOURCE.replace("FAULT", fault).replace("ENTRY", entry)
    )


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("out[m * n] = 0", r"\(1 × 1\) @ \(1 × 1\), random entries.* wrote outside out"),
        ("out[-1] = 0", r"\(1 × 1\) @ \(1 × 1\), random entries.* wrote outside out"),
        ("y[k * n]", r"\(1 × \d+\) @ \(\d+ × \d+\), random entries.* read past the end of y"),
        ("if (m > 5) y[-1]", r"\(6 × 1\) @ \(1 × 1\), random entries.* read before the start of y"),
        ("x[0]++", "changed its input x"),
        ("if (n > 10) *(volatile int *)8 = 0", r"\(1 × 1\) @ \(1 × 11\), random entries.* crashed: Segmentation"),
        ("while (k > 1) y[0]", r"\(1 × 2\) @ \(2 × 1\), random entries.* did not return in time"),
    ],
)
def test_each_fault_is_reported_with_its_smallest_case(write, fault, message):
    write(fault)
    assert re.search(message, cli("check", "k.c:kernel", "--timeout", 2 if "while" in fault else 60, status=1).stdout)


@pytest.mark.slow
def test_a_small_s_comes_with_its_extremes(write):
    write("", "(int16_t)(x[i * k + l] == (uint16_t)-12 ? 0 : x[i * k + l])")
    assert "and a small S" in cli("check", 'k.c:kernel(small_s=True, products="sa")', status=1).stdout
    write("", "(int8_t)x[i * k + l]")
    cli("check", "k.c:kernel", status=1)
    cli("check", 'k.c:kernel(small_s=True, products="sa")')


@pytest.mark.parametrize("operation", ["sa", "encaps"])
def test_a_sweep_survives_a_crash_at_a_size_that_the_checks_do_not_have(write, operation):
    write("if (n == 640) *(volatile int *)8 = 0")
    said = cli("sweep", "rwcf", "k.c:kernel", "-n", 640, "--batches", 1, "--operation", operation, status=1).stderr
    assert re.search(r"k.c:kernel \(.*n = 640, batch 1\) crashed.*not timed", said)
