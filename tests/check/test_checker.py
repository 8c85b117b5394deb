import pickle
import re
from xml.etree import ElementTree

import pytest
from helpers import cli

import frodolab
from frodolab.simd import isa

HEAD = "import ctypes\nfrom numpy.lib.stride_tricks import as_strided\ndef mine(out, x, y):\n    "


@pytest.fixture
def spec(tmp_path, monkeypatch):
    def write(body):
        (tmp_path / "k.py").write_text(HEAD + body.replace("; ", "\n    "))
        return "k.py:mine"

    monkeypatch.chdir(tmp_path)
    return write


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("out[:] = x @ y", r"\(1 × 1\) @ \(1 × 1\).* It overwrites out"),
        ("out = out + x @ y", "It leaves out as it was"),
        ("out += x[:, :12] @ y[:12]", r"\(1 × 13\) @ \(13 × 1\), random entries.* gave out\[0,0\]"),
        ("out[:5, :40] += (x @ y)[:5, :40]", r"\(6 × 1\) @ \(1 × 1\)"),
        ("out += (x.astype('f4') @ y.astype('f4')).astype('i8').astype('u2')", r"\(1 × 1\) @ \(1 × [12]\)"),
        ("out += x @ y + (x == 0x8000).all()", "0x8000 entries"),
        ("out += x @ y; as_strided(out, (out.size + 1,), (2,))[-1] = 0", "wrote outside out"),
        ("out += x @ y; ctypes.memset(x.ctypes.data, 0, 2)", "changed its input x"),
        ("x += 1", r"read-only \(k.py, line 4\)"),
        ("out += x @ y; assert len(x) != 3", r"\(3 × 1\) @ \(1 × 1\), random entries.* raised AssertionError"),
        (
            "out += x @ y; len(y) < 3 or ctypes.string_at(0)",
            r"\(1 × 3\) @ \(3 × 1\), random entries.* crashed: Segmentation",
        ),
        ("while True: pass", "did not return in time"),
        ("out += x @ y; out[0, 0] += y.shape[1] == 640", r"@ \(1 × 640\)"),
        ("out += x @ y + (y.shape[1] == 640 and x.view('i2').max() < 13)", "wrong record 0"),
    ],
)
def test_each_fault_is_reported_with_its_smallest_case(spec, body, message):
    timeout = 2 if "while" in body else 60
    assert re.search(f"FAILED: k.py:mine .*{message}", cli("check", spec(body), "--timeout", timeout, status=1).stdout)


def test_a_sum_that_outgrows_a_float_only_at_full_depth_is_found(tmp_path):
    (tmp_path / "k.py").write_text(
        "import frodolab\n@frodolab.strategy(products='sa', small_s=True)\ndef halves(out, x, y):\n"
        "    signed, low = x.view('i2').astype('f4'), (y & 0x7FF).astype('f4')\n"
        "    out += (signed @ low).astype('i8').astype('u2') + x @ (y & 0xF800)\n"
    )
    failure = frodolab.check_strategy(f"{tmp_path}/k.py:halves").failure
    assert int(re.search(r"\(1 × (\d+)\).*extreme entries and a small S \(±12\), as S'A", failure)[1]) > 2**24 // (
        11 * 0x7FF
    )


C_KERNEL = """#include <stddef.h>
#include <stdint.h>
void k(uint16_t *o, const uint16_t *x, const uint16_t *y, size_t m, size_t k, size_t n) {{
#ifndef __AVX2__
    {}
#endif
    for (size_t i = 0; i < m; i++) for (size_t l = 0; l < k; l++) for (size_t j = 0; j < n; j++)
        o[i * n + j] += (uint32_t)x[i * k + l] * y[l * n + j];
}}
"""


@pytest.mark.slow
@pytest.mark.skipif("avx2" not in isa.available(), reason="needs AVX2")
def test_the_verdict_names_the_products_and_each_instruction_set(tmp_path):
    file, with_avx2 = tmp_path / "k.c", ", ".join(name for name in isa.available() if name != "portable")
    file.write_text(C_KERNEL.format("o[0]++;"))
    said = cli("check", f'{file}:k(products="sa")', "--isa", "avx2").stdout
    assert said.endswith("is exact for S'A on avx2.\n")
    assert cli("check", f"{file}:k", "--isa", "all", status=1).stdout.endswith("The instruction set was portable.\n")
    file.write_text(C_KERNEL.format("#error it needs AVX2"))
    said = cli("check", f"{file}:k", "--isa", "all").stdout
    assert "declined  portable: k.c does not build" in said
    assert said.endswith(f"is exact for S'A and AS on {with_avx2}.\n")


@pytest.mark.slow
def test_a_strategy_may_decline_but_must_say_so():
    report = frodolab.check_strategy("transpose", timeout=120)
    assert report.ok
    assert ["SHAKE" in line for line in report.declined] == [True]


@pytest.mark.parametrize("body", ["out += x[:, :12] @ y[:12]", "ctypes.string_at(0)"])
def test_a_sweep_refuses_to_time_a_wrong_strategy(spec, body, tmp_path):
    assert "not timed" in cli("sweep", "rwcf", spec(body), "-n", 8, "--out", "run", status=1).stderr
    assert not (tmp_path / "run").exists()


def test_a_report_that_an_earlier_release_pickled_opens_whole():
    report = pickle.loads(
        b"ccopy_reg\n_reconstructor\n(cfrodolab.check.checker\nCheckReport\nc__builtin__\nobject\nNtR"
        b"(dVstrategy\nVrwcf\nsVpassed\n(lVshapes\nasVdeclined\n(lVSHAKE\nasVfailure\nNsb."
    )
    assert report == frodolab.CheckReport("rwcf", ["shapes"], ["SHAKE"], None, instruction_sets=[], products=[])
    assert str(report) == "passed    shapes\ndeclined  SHAKE\nOK: rwcf is exact."


def test_a_pickled_report_keeps_its_products_and_instruction_sets():
    report = frodolab.CheckReport("rwcf", instruction_sets=["avx2", "portable"], products=["sa"])
    assert str(pickle.loads(pickle.dumps(report))) == "OK: rwcf is exact for S'A on avx2, portable."


def test_a_notebook_shows_a_report_as_a_table_with_its_text_escaped():
    report = frodolab.CheckReport("k.py:f", ["<i> & shapes"], ["<u>"], failure="<lambda> raised <script>.")
    shown = ElementTree.fromstring(f"<div>{report._repr_html_()}</div>")
    rows = [[cell.text for cell in row] for row in shown.findall("table/tbody/tr")]
    assert rows == [["passed", "<i> & shapes"], ["declined", "<u>"]]
    assert shown.find("p/b").text == "FAILED: <lambda> raised <script>."
