import hashlib
import importlib
import pickle
import subprocess
import sys

import pytest

import frodolab
from frodolab.simd.isa import resolve
from frodolab.strategies.registry import parse

SOURCE = "def mine(out, x, y):\n    out += {factor} * (x @ y)\n"


def test_a_file_is_loaded_again_when_it_changes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "my ideas (new)").mkdir()
    for factor in (1, 2):
        for path, spec in (
            ("a-b.py", "strassen(leaf=a-b.py:mine)"),
            ("my ideas (new)/k.py", 'strassen(leaf="my ideas (new)/k.py:mine")'),
        ):
            (tmp_path / path).write_text(SOURCE.format(factor=factor))
            assert str(parse(spec)) == spec
            assert (
                frodolab.matmul([[2]], [[3]], strategy=spec)
                == frodolab.matmul([[2]], [[3]], strategy=f"{path}:mine")
                == 6 * factor
            )


@pytest.mark.parametrize(
    ("source", "spec", "message"),
    [
        (SOURCE.format(factor=1), "k.py:min", "Did you mean 'mine'"),
        ("", "other.py:mine", "Cannot read other.py"),
        ("x = 1\n1 / 0", "k.py:mine", r"ZeroDivisionError.*\(k.py, line 2\)"),
        ("def mine(:", "k.py:mine", "SyntaxError"),
        ("mine = 3", "k.py:mine", "function of"),
        ("import frodolab\n@frodolab.strategy\ndef rwcf(out, x, y): pass", "k.py:rwcf", "built-in"),
    ],
)
def test_bad_files(tmp_path, monkeypatch, source, spec, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "k.py").write_text(source)
    with pytest.raises(ValueError, match=message):
        parse(spec)


KERNEL = "def k(out, x, y):\n    out += product(x, y)\n"
HELPER = "def product(x, y):\n    return {} * (x @ y)\n"
# How a file can reach its helper: the file's text, and the helper's place relative to it.
WAYS = {
    "beside it": ("from helper import product\n" + KERNEL, "helper.py"),
    "in a function": ("def k(out, x, y):\n    import helper\n    out += helper.product(x, y)\n", "helper.py"),
    "by importlib": ("import importlib\nproduct = importlib.import_module('helper').product\n" + KERNEL, "helper.py"),
    "in a namespace package": ("from parts.helper import product\n" + KERNEL, "parts/helper.py"),
    "on a path of its own": (
        "import os, sys\nsys.path.append(os.path.dirname(__file__) + '/lib')\nfrom helper import product\n" + KERNEL,
        "lib/helper.py",
    ),
}


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def factor_of(spec):
    return frodolab.matmul([[1]], [[1]], strategy=spec)[0, 0]


@pytest.mark.parametrize("way", WAYS)
def test_each_file_runs_its_own_helper_as_it_is_now(tmp_path, way):
    source, helper = WAYS[way]
    path, modules = list(sys.path), {"helper", "parts"} & sys.modules.keys()
    for version in ("v1", "v2"):
        write(tmp_path / version / "mine.py", source)
    for factors in ((1, 2), (3, 2), (1, 4)):  # each edit keeps the size, within the same second
        for version, factor in zip(("v1", "v2"), factors, strict=True):
            write(tmp_path / version / helper, HELPER.format(factor))
        assert tuple(factor_of(f"{tmp_path}/{version}/mine.py:k") for version in ("v1", "v2")) == factors
    assert sys.path == path
    assert {"helper", "parts"} & sys.modules.keys() == modules


@pytest.mark.parametrize("way", WAYS)
def test_a_helper_is_in_the_identity_before_the_first_call(tmp_path, way):
    source, helper = WAYS[way]
    write(tmp_path / "mine.py", source)
    write(tmp_path / helper, HELPER.format(1))
    files = parse(f"{tmp_path}/mine.py:k").identity(resolve()).files
    assert files[str(tmp_path / helper)] == hashlib.sha256(HELPER.format(1).encode()).hexdigest()


def test_the_sessions_own_import_of_a_helper_is_neither_used_nor_replaced(tmp_path, monkeypatch):
    write(tmp_path / "mine.py", WAYS["beside it"][0])
    write(tmp_path / "helper.py", HELPER.format(1))
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setitem(sys.modules, "helper", None)  # so that it is gone after the test
    del sys.modules["helper"]
    theirs = importlib.import_module("helper")
    write(tmp_path / "helper.py", HELPER.format(2))
    assert factor_of(f"{tmp_path}/mine.py:k") == 2
    assert sys.modules["helper"] is theirs


def test_a_helper_under_njit_is_compiled_as_it_is_now_and_can_be_pickled(tmp_path):
    head = "from numba import njit\n"
    loops = "import frodolab, helper\n@frodolab.strategy\n@njit\ndef k_by_name(out, x, y):\n"
    loops += "    out[0, 0] += helper.f(x, y)\n"
    write(tmp_path / "mine.py", head + loops)
    for factor in (1, 2):
        write(tmp_path / "helper.py", head + f"@njit\ndef f(x, y):\n    return {factor} * x[0, 0] * y[0, 0]\n")
        assert factor_of(f"{tmp_path}/mine.py:k_by_name") == factor
    assert factor_of(pickle.loads(pickle.dumps(parse("k_by_name")))) == 2


def test_a_library_that_a_file_has_opened_is_not_run_after_it_is_rebuilt(tmp_path):
    opening = f"import ctypes\nlibrary = ctypes.CDLL('{tmp_path}/libf.so')\n"
    write(tmp_path / "mine.py", opening + "def k(out, x, y):\n    out += library.f()\n")

    def build(factor):
        command = ["cc", "-shared", "-fPIC", "-xc", "-", "-o", tmp_path / "libf.so"]
        subprocess.run(command, input=f"int f(void) {{ return {factor}; }}", text=True, check=True)

    build(1)
    assert factor_of(f"{tmp_path}/mine.py:k") == 1
    build(2)
    with pytest.raises(frodolab.InputError, match=r"another version of .*libf\.so"):
        factor_of(f"{tmp_path}/mine.py:k")


def test_a_notebooks_function_is_identified_by_its_helpers_and_constants_but_not_by_its_state():
    def identity(factor=1, operator="*"):
        cell = f"calls, FACTOR = 0, {factor}\ndef product(x, y):\n    return FACTOR {operator} (x @ y)\n"
        names = {}
        exec(cell + "def k(out, x, y):\n    global calls\n    calls += 1\n    out += product(x, y)\n", names)
        before = parse(names["k"]).identity(resolve())
        factor_of(names["k"])
        assert parse(names["k"]).identity(resolve()) == before
        return before

    assert identity() == identity()
    assert identity(factor=2) != identity()
    assert identity(operator="+") != identity()


def test_a_helper_in_object_mode_has_its_own_globals(tmp_path):
    jitted = "from numba import jit\nFACTOR = 3\n@jit(forceobj=True)\ndef product(x, y):\n    return FACTOR * (x @ y)\n"
    write(tmp_path / "mine.py", WAYS["beside it"][0])
    write(tmp_path / "helper.py", jitted)
    assert factor_of(f"{tmp_path}/mine.py:k") == 3
