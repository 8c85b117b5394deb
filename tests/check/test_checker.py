import re

import pytest
from helpers import cli

import frodolab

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
        ("out += x[:, :12] @ y[:12]", r"\(1 × 13\) @ \(13 × 1\), random entries gave out\[0,0\]"),
        ("out[:5, :40] += (x @ y)[:5, :40]", r"\(6 × 1\) @ \(1 × 1\)"),
        ("out += (x.astype('f4') @ y.astype('f4')).astype('i8').astype('u2')", r"\(1 × 1\) @ \(1 × [12]\)"),
        ("out += x @ y + (x == 0x8000).all()", "0x8000 entries"),
        ("out += x @ y; as_strided(out, (out.size + 1,), (2,))[-1] = 0", "wrote outside out"),
        ("out += x @ y; ctypes.memset(x.ctypes.data, 0, 2)", "changed its input x"),
        ("x += 1", r"read-only \(k.py, line 4\)"),
        ("out += x @ y; assert len(x) != 3", r"\(3 × 1\) @ \(1 × 1\), random entries raised AssertionError"),
        (
            "out += x @ y; len(y) < 3 or ctypes.string_at(0)",
            r"\(1 × 3\) @ \(3 × 1\), random entries crashed: Segmentation",
        ),
        ("while True: pass", "did not return in time"),
        ("out += x @ y; out[0, 0] += y.shape[1] == 640", "wrong record 0"),
    ],
)
def test_each_fault_is_reported_with_its_smallest_case(spec, body, message):
    timeout = 2 if "while" in body else 60
    assert re.search(f"FAILED: k.py:mine .*{message}", cli("check", spec(body), "--timeout", timeout, status=1).stdout)


def test_a_strategy_may_decline_but_must_say_so():
    report = frodolab.check_strategy("transpose", timeout=120)
    assert report.ok
    assert ["SHAKE" in line for line in report.declined] == [True]


@pytest.mark.parametrize("body", ["out += x[:, :12] @ y[:12]", "ctypes.string_at(0)"])
def test_a_sweep_refuses_to_time_a_wrong_strategy(spec, body, tmp_path):
    assert "not timed" in cli("sweep", "rwcf", spec(body), "-n", 8, "--out", "run", status=1).stderr
    assert not (tmp_path / "run").exists()
