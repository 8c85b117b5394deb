import pickle

import pytest
from helpers import python

import frodolab

SOURCE = """
import frodolab

def product(x, y):
    return x @ y

@frodolab.strategy
def decorated(out, x, y):
    out += product(x, y)

def plain(out, x, y):
    out += product(x, y)
"""
SAVE = """
import pickle, frodolab, installed

@frodolab.strategy
def in_main(out, x, y):
    out += x @ y

def closure(factor):
    return frodolab.strategy(lambda out, x, y: out.__iadd__(factor * x @ y), name="closure")

specs = [installed.decorated, installed.plain, in_main, closure(1), "k.py:plain", "strassen(leaf=k.py:decorated)"]
specs.append("decorated")  # now the one that k.py registered
pickle.dump([frodolab.KEM("FrodoKEM-640-AES", spec) for spec in specs], open("../kems.pickle", "wb"))
"""
LOAD = """
import pickle, frodolab
expected = frodolab.reference.KEM("FrodoKEM-640-AES").keygen(bytes(64))
for kem in pickle.load(open("kems.pickle", "rb")):
    print(repr(kem).split("'")[3], kem.keygen(bytes(64)) == expected)
"""


def test_a_kem_with_a_users_function_loads_in_a_new_process_and_another_folder(tmp_path, monkeypatch):
    for folder, name in (("work", "k.py"), ("site", "installed.py")):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / name).write_text(SOURCE)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"))
    python(SAVE, cwd=tmp_path / "work")
    names = "decorated", "plain", "in_main", "closure", "k.py:plain", "strassen(leaf=k.py:decorated)", "decorated"
    assert python(LOAD, cwd=tmp_path).splitlines() == [f"{name} True" for name in names]


def test_a_file_that_is_gone_is_named(tmp_path):
    (tmp_path / "k.py").write_text(SOURCE)
    pickled = pickle.dumps(frodolab.KEM("FrodoKEM-640-AES", f"{tmp_path}/k.py:plain"))
    (tmp_path / "k.py").unlink()
    with pytest.raises(frodolab.InputError, match=r"Cannot read .*k\.py"):
        pickle.loads(pickled)
