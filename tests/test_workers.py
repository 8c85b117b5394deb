import ctypes
import os
import subprocess
import sys

import pytest

import frodolab
from frodolab.workers import in_a_fresh_process

pytestmark = pytest.mark.usefixtures("fresh_interpreters")

SCRIPT = """
import frodolab

print("started")

def make(factor):
    @frodolab.strategy
    def closure(out, x, y):
        out += factor * x @ y
    return closure

print(frodolab.sweep(make(1), n=16, batches=1, rounds=6, progress=False).frame["process"].nunique())
"""


def test_a_closure_runs_in_a_new_interpreter():
    word = "captured"

    def work():
        yield word
        yield "pytest" in sys.modules

    assert list(in_a_fresh_process(work)) == ["captured", False]


def test_what_cannot_be_pickled_gets_a_fork():
    function = ctypes.CDLL(None).getpid
    [child] = in_a_fresh_process(lambda: iter([function()]))
    assert child != os.getpid()


def test_a_crash_is_a_message_and_loses_no_item():
    def work():
        yield 1
        os.abort()

    items = in_a_fresh_process(work)
    assert next(items) == 1
    with pytest.raises(frodolab.CheckError, match="crashed: Aborted"):
        next(items)


def test_a_script_needs_no_main_guard(tmp_path):
    (tmp_path / "study.py").write_text(SCRIPT)
    printed = subprocess.run([sys.executable, tmp_path / "study.py"], capture_output=True, text=True, check=True)
    assert (printed.stdout + printed.stderr).split() == ["started", "5"]
