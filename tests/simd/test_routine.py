import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from helpers import python

import frodolab

# Prints a product, and how many routines had to be compiled for it.
CODE = """
import frodolab
from frodolab.simd.compile import compiler
built, build = [], compiler.build
compiler.build = lambda *arguments: built.append(1) or build(*arguments)
print(frodolab.matmul([[2]], [[3]], strategy="rwcf")[0, 0], len(built))
"""


def run(folder, **options):
    return python(CODE, os.environ | {"FRODOLAB_CACHE_DIR": str(folder)}, **options)


@pytest.mark.slow
def test_racing_processes_fill_a_cache_that_then_saves_all_compiling(tmp_path):
    with ThreadPoolExecutor() as pool:
        assert [output[0] for output in pool.map(run, [tmp_path] * 3)] == ["6"] * 3
    assert run(tmp_path) == "6 0"


def test_damaged_and_misplaced_entries_are_compiled_again(tmp_path):
    assert run(tmp_path) == "6 2"
    first, second = tmp_path.iterdir()
    content = bytearray(first.read_bytes())
    second.write_bytes(content)
    content[len(content) // 3] ^= 1
    first.write_bytes(content)
    assert run(tmp_path) == "6 2"
    first.write_bytes(first.read_bytes()[:100])
    assert run(tmp_path) == "6 1"


def test_a_cache_that_cannot_be_written_only_costs_time(tmp_path):
    (tmp_path / "file").touch()
    assert run(tmp_path / "file" / "cache") == "6 2"


def test_an_edit_to_an_operation_in_another_file_is_not_hidden(tmp_path):
    shutil.copytree(Path(frodolab.__file__).parent, tmp_path / "frodolab")
    assert run(tmp_path / "cache", cwd=tmp_path) == "6 2"
    tile = tmp_path / "frodolab/simd/tile.py"
    tile.write_text(tile.read_text().replace('("mul", "mul")', '("mul", "add")'))
    assert run(tmp_path / "cache", cwd=tmp_path) == "5 2"


ROUTINE = """
import numpy as np, other
from frodolab.simd.isa import resolve
from frodolab.program.linker import link
from frodolab.program.steps import Program
from frodolab.simd.compile.routine import routine
from other import CONSTANT, TABLE, helper

@routine
def fill(isa):
    enclosed = other.ENCLOSED
    def fill(out):
        def inner():
            return CONSTANT
        out[0, 0] = inner() + enclosed + other.ATTRIBUTE + TABLE[1500] + helper()
    return fill

out, program = np.zeros((1, 1), np.uint16), Program(resolve())
program.call(fill(), program.operand("out", 1, 1))
link(program).run(out=out.ctypes.data)
print(out[0, 0])
"""
OTHER = """
import numpy as np
from numba.extending import register_jitable
CONSTANT, ENCLOSED, ATTRIBUTE, TABLE, DEEPER = {}, {}, {}, np.zeros(3000, int), {}
TABLE[1500] = {}
@register_jitable(inline="always")
def helper():
    return DEEPER + {}
"""


@pytest.mark.slow
def test_whatever_a_routine_captures_from_another_file_is_in_its_key(tmp_path):
    (tmp_path / "mine.py").write_text(ROUTINE)
    environment = os.environ | {"FRODOLAB_CACHE_DIR": str(tmp_path / "cache"), "PYTHONDONTWRITEBYTECODE": "1"}
    for ones in (*range(7), 6):
        (tmp_path / "other.py").write_text(OTHER.format(*[1] * ones, *[0] * 6))
        assert python("import mine", environment, cwd=tmp_path) == str(ones)
    assert len(list((tmp_path / "cache").iterdir())) == 7  # the last run found its code
