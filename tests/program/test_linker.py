"""A program is data: it is the same in every process, and the linker makes it run in one."""

import ctypes
import pickle

import numpy as np
import pytest
from helpers import SEED, python, random_words, reference_a, reference_product

import frodolab
from frodolab.program import linker
from frodolab.program.linker import link
from frodolab.simd import isa
from frodolab.strategies.plans import write_product
from frodolab.strategies.problem import Problem
from frodolab.strategies.registry import parse

# It imports no strategy and no source of A: the program names what it needs.
ELSEWHERE = """
import pickle, numpy as np
from frodolab.program.linker import link
programs, arrays = pickle.load(open("task.pickle", "rb"))
for program in programs:
    out = np.zeros((8, 64), np.uint16)
    link(program).run(out=out.ctypes.data, **{name: array.ctypes.data for name, array in arrays.items()})
    print(out.tobytes().hex())
"""


def written(spec, target="auto"):
    return write_product(Problem(isa.resolve(target), "sa", "aes", 8, 64, 64), parse(spec))


def test_a_pickled_program_gives_the_same_product_in_another_process(tmp_path, rng):
    s, e = random_words(rng, 2, 8, 64)
    programs = [written("strassen(leaf=tiled)"), written("numpy")]  # with constants; with a callback
    (tmp_path / "task.pickle").write_bytes(pickle.dumps((programs, {"s": s, "a": np.frombuffer(SEED, "u1"), "e": e})))
    expected = reference_product(s, reference_a("FrodoKEM-976-AES", 64), e)
    assert python(ELSEWHERE, cwd=tmp_path).split() == [expected.tobytes().hex()] * 2


def test_a_program_holds_no_address():
    first, second = written("strassen"), written("strassen")
    link(first)
    assert first.constants
    assert first == second


def test_a_run_is_one_foreign_call_that_releases_the_gil():
    [runner] = link(written("strassen(levels=2)"))._runners
    assert isinstance(runner.func, linker._ENTRY_POINT)
    assert not runner.func._flags_ & ctypes._FUNCFLAG_PYTHONAPI


def test_a_program_for_another_cpu_is_refused():
    here = isa.resolve("portable")
    for target, message in (
        (here._replace(triple="riscv64-unknown-linux-gnu"), "is for riscv64"),
        (here._replace(features=frozenset({"3dnow"})), "needs 3dnow, which this CPU lacks"),
    ):
        with pytest.raises(frodolab.UnsupportedError, match=message):
            link(written("rwcf", target))
