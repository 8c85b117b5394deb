import os

import numpy as np
import pytest
from helpers import python

import frodolab
from frodolab.strategies.registry import parse, parse_grid

SOURCE = "def mine(out, x, y):\n    out += {factor} * (x @ y)\n"


def test_a_notebook_can_define_a_name_again():
    for factor in (1, 2):
        frodolab.strategy(lambda out, x, y, factor=factor: np.add(out, factor * (x @ y), out=out), name="again")
        assert frodolab.matmul([[2]], [[3]], strategy="again") == 6 * factor


def test_an_entry_point(tmp_path):
    (tmp_path / "plugin.py").write_text(SOURCE.format(factor=1))
    (info := tmp_path / "plugin-1.dist-info").mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: plugin\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[frodolab.strategies]\nplugged-in = plugin:mine\n")
    code = "import frodolab as f; print(f.list_strategies()[-1]['name'], "
    code += "f.matmul([[2]], [[3]], strategy='strassen(leaf=plugged-in)'))"
    assert python(code, os.environ | {"PYTHONPATH": str(tmp_path)}) == "plugged-in [[6]]"


@pytest.mark.parametrize("name", ["rwcf", "amx", "Mixed", "inner_product", "native"])
def test_a_built_in_name_is_refused_in_any_spelling(name):
    with pytest.raises(frodolab.InputError, match="is the name of a built-in strategy"):
        frodolab.strategy(lambda out, x, y: None, name=name)


@pytest.mark.parametrize(
    ("spec", "printed"),
    [
        (" RWCF ", "rwcf"),
        ("rwcf(panel=8)", "rwcf"),
        ("strassen(2, 'tiled')", "strassen(levels=2, leaf=tiled)"),
        ("strassen(leaf=rwcf(panel=4),levels=2)", "strassen(levels=2, leaf=rwcf(panel=4))"),
    ],
)
def test_a_strategy_prints_as_a_string_that_gives_it_back(spec, printed):
    assert str(parse(spec)) == printed
    assert parse(printed) == parse(spec)


def test_lists_make_a_grid_of_built_in_and_own_options(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "my k.py").write_text("def f(out, x, y, *, kb=16, order='ij', tool=print): pass")
    grids = {
        "rwcf(panel=[4, 8])": ["rwcf(panel=4)", "rwcf"],
        "strassen([1, 2], leaf=[tiled])": ["strassen(leaf=tiled)", "strassen(levels=2, leaf=tiled)"],
        "my k.py:f(order='ji', kb=[8, 16])": ['"my k.py:f"(kb=8, order="ji")', '"my k.py:f"(order="ji")'],
        "strassen(leaf='my k.py:f'(kb=[16, 1]))": ['strassen(leaf="my k.py:f")', 'strassen(leaf="my k.py:f"(kb=1))'],
    }
    for grid, points in grids.items():
        assert list(map(str, parse_grid(grid))) == [str(parse(point)) for point in points] == points
        with pytest.raises(frodolab.InputError, match="makes a grid"):
            parse(grid)
    huge = f"strassen(leaf=rwcf(panel={list(range(1, 65))}), levels={[1] * 5})"
    for bad in ("my k.py:f(kc=1)", "my k.py:f(8)", "my k.py:f(tool=1)", "rwcf(panel=[])", huge):
        with pytest.raises(frodolab.InputError):
            parse_grid(bad)
