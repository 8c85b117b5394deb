import os

import numpy as np
import pytest
from helpers import SEED, python, random_words, reference_a, reference_product
from numba import njit
from numba.core.errors import TypingError

import frodolab
from frodolab import simd
from frodolab.strategies.registry import parse

SOURCE = "def mine(out, x, y):\n    out += {factor} * (x @ y)\n"


def in_numpy(out, x, y):
    assert all(array.flags.c_contiguous and array.dtype == np.uint16 for array in (out, x, y))
    out += x @ y


def loops(out, x, y):
    for i in range(x.shape[0]):
        for k in range(x.shape[1]):
            for j in range(y.shape[1]):
                out[i, j] += x[i, k] * y[k, j]


@pytest.mark.parametrize("function", [in_numpy, njit(loops), njit("void(u2[:, ::1], u2[:, ::1], u2[:, ::1])")(loops)])
def test_a_function_works_everywhere(function, rng):
    mine, s = frodolab.strategy(function, name="mine"), random_words(rng, 9, 75)
    for name in ("FrodoKEM-976-AES", "FrodoKEM-976-SHAKE"):
        a, stored = frodolab.PublicMatrix(name, SEED, n=75), reference_a(name, 75)
        for spec in (mine, function, "mine", "strassen(levels=2, leaf=mine)"):
            assert np.array_equal(frodolab.matmul(s, a, strategy=spec), reference_product(s, stored))
            assert np.array_equal(frodolab.matmul(a, s.T, strategy=spec), reference_product(stored, s.T))
    assert frodolab.check_strategy("strassen(leaf=mine)").ok  # which includes the KEM


def test_a_notebook_can_define_a_name_again():
    for factor in (1, 2):
        frodolab.strategy(lambda out, x, y, factor=factor: np.add(out, factor * (x @ y), out=out), name="again")
        assert frodolab.matmul([[2]], [[3]], strategy="again") == 6 * factor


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


def test_an_entry_point(tmp_path):
    (tmp_path / "plugin.py").write_text(SOURCE.format(factor=1))
    (info := tmp_path / "plugin-1.dist-info").mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: plugin\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[frodolab.strategies]\nplugged-in = plugin:mine\n")
    code = "import frodolab as f; print(f.list_strategies()[-1]['name'], "
    code += "f.matmul([[2]], [[3]], strategy='strassen(leaf=plugged-in)'))"
    assert python(code, os.environ | {"PYTHONPATH": str(tmp_path)}) == "plugged-in [[6]]"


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


@pytest.mark.parametrize("lanes", [8, 16, 32])
def test_the_public_operations_under_njit_at_any_width(lanes, rng):
    SUMS, COLUMN, PAIR, ROW = (simd.Tile(*shape, lanes) for shape in ((4, 2), (4, 1), (2, 1), (1, 1)))

    @njit
    def both_ways(pairs, words, x, y):
        sums = simd.zeros(SUMS)
        for k in range(0, 6, 2):
            sums = simd.dot(sums, simd.broadcast_pairs(COLUMN, x, 0, k), simd.interleave(simd.load(PAIR, y, k, 0)))
        simd.store(simd.narrow(sums), pairs, 0, 0)
        total = simd.zeros(COLUMN)
        for k in range(6):
            total += simd.broadcast(COLUMN, x, 0, k) * simd.load(ROW, y, k, 0)
        simd.store(total, words, 0, 0)

    x, y, (pairs, words) = random_words(rng, 4, 6), random_words(rng, 6, lanes), np.zeros((2, 4, lanes), np.uint16)
    both_ways(pairs, words, x, y)
    assert np.array_equal([pairs, words], [reference_product(x, y)] * 2)
    with pytest.raises(TypingError, match="C-contiguous"):
        both_ways(pairs, words, x, np.tile(y, 2)[:, ::2])


def test_a_users_strategy_keeps_a_name_that_a_built_in_one_took_later():
    code = """if True:
        import numpy as np, frodolab
        calls = []
        @frodolab.strategy
        def inner_product(out, x, y):
            calls.append(1)
            out += x @ y
        x = np.ones((4, 4), int)
        for spec in ("inner_product", "strassen(leaf=inner_product)", "row-by-chunk"):
            calls.clear()
            print(frodolab.matmul(x, x, strategy=spec).sum(), bool(calls))
    """
    assert python(code).splitlines() == ["64 True", "64 True", "64 False"]
