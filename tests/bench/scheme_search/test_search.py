import os
import sys
from pathlib import Path

import numpy as np
import pytest
from helpers import random_words, reference_product
from scheme_files import as_json, npz, strassen_by, tarred, zipped

import frodolab
from frodolab.bench.engine.entries import Example
from frodolab.strategies.registry import parse

SMALL = {"n": 256, "batch": 2, "progress": False}
U, V, W = strassen_by(1)
SEVEN, FOURTEEN = as_json([U, V, W]), as_json(strassen_by(2))


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(files):
    for name, data in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(data)


def found(paths=".", seconds=0, **settings):
    frame = frodolab.schemes(paths, seconds=seconds, **SMALL | settings)
    return frame[frame["file"] != ""]


def test_each_file_is_proved_or_gets_a_reason():
    reasons = {
        "deep/er/good": (FOURTEEN, ""),
        "halves": (as_json([U / 2, V, W]), "it divides by two"),
        "binary field": (as_json([U % 2, V % 2, W % 2]), "it holds only modulo 2"),
        "wrong": (as_json([V, V, W]), "it does not multiply"),
        "cut": (SEVEN[:50], "it is not valid JSON"),
        "cut.zip": (zipped({"s": SEVEN})[:50], "it is not a readable archive"),
        "empty": (b"", "it is empty"),
        "empty.zip": (zipped({}), "it is an archive without any file"),
        "too wide": (as_json(strassen_by(40)), "it cannot run this problem"),
    }
    write({name: data for name, (data, _) in reasons.items()} | {".git/hidden": SEVEN})
    frame = found(n=128).set_index("file")
    assert len(frame) == len(reasons)
    for name, (_, reason) in reasons.items():
        row = frame.loc[str(Path(name))]
        assert row["reason"].startswith(reason)
        assert bool(row["spec"]) == (not row["reason"]) == (not reason)
    assert frame.iloc[0][["format", "rank", "nonzeros"]].tolist() == ["⟨2,2,4⟩", 14, 72]
    assert frame["speedup"].isna().all()


@pytest.mark.skipif(sys.platform == "win32", reason="needs links and named pipes")
def test_links_and_pipes_neither_hang_nor_count_twice():
    write({"s": SEVEN})
    os.symlink(".", "loop")
    os.symlink("s", "twin")
    os.symlink("nothing", "broken")
    os.mkfifo("pipe")
    assert dict(found([".", "s"])[["file", "reason"]].to_numpy()) == {
        "s": "",
        "broken": "it cannot be read: No such file or directory",
        "pipe": "it cannot be read: it is not a regular file",
    }


def test_the_members_before_the_damage_in_an_archive_are_kept(rng):
    write({"cut.tgz": tarred({"s": SEVEN, "noise": rng.bytes(10**6), "lost": SEVEN}, "gz")[: 10**5]})
    frame = found()
    assert frame[frame["reason"] == ""]["key"].tolist() == ["s"]
    assert "not a readable archive" in frame["reason"].iloc[-1]


def test_a_scheme_in_three_files_has_one_row():
    for name, table in zip("uvw", (U, V, W), strict=True):
        np.save(name, table)
    assert found()[["file", "rank"]].to_numpy().tolist() == [["u.npy", 7]]


@pytest.mark.skipif(sys.platform != "linux", reason="needs a file system that takes any name")
@pytest.mark.parametrize(
    "name", ["a b", 'a"b-c', "it's", "a\\n\\", "a\nb", "a(([", "mine.py:f(x)", "~a", "~", "é⟨😀", "\udcff", "$(a)"]
)
def test_the_spec_runs_the_scheme_whatever_its_name(name, rng):
    members = {"other": SEVEN, name: FOURTEEN, f"{name}.zip": zipped({"in.npz": npz(x=[U, V, W], y=[-U, -V, W])})}
    write({name: FOURTEEN, "all.tar": tarred(members)})
    frame = found()
    assert sorted(frame["rank"]) == [7, 7, 7, 14, 14]
    x, y = random_words(rng, 8, 64), random_words(rng, 64, 256)
    for spec, rank in zip(frame["spec"], frame["rank"], strict=True):
        assert spec.isprintable()
        assert "'" not in spec
        assert parse(spec).scheme.rank == rank
        assert np.array_equal(frodolab.matmul(x, y, strategy=spec), reference_product(x, y))


@pytest.mark.parametrize("source", ["prepared", pytest.param("shake", marks=pytest.mark.slow)])
@pytest.mark.slow
def test_the_most_promising_is_timed_beside_strassen_however_short_the_time(source):
    write({"all.zip": zipped({"seven": SEVEN, "copy": SEVEN, "fourteen": FOURTEEN, "bad": b"?"})})
    frame = frodolab.schemes("all.zip", seconds=0.01, source=source, **SMALL)
    timed, rest = frame[:-3], frame[-3:]
    assert timed["speedup"].is_monotonic_decreasing
    assert ((timed["speedup_low"] <= timed["speedup"]) & (timed["speedup"] <= timed["speedup_high"])).all()
    assert timed.set_index("spec").loc["tiled", "speedup"] == 1
    assert timed["spec"].str.startswith("strassen(").sum() == 2
    assert timed[timed["file"] != ""]["key"].tolist() == ["seven"]
    assert rest["key"].tolist() == ["copy", "fourteen", "bad"]
    assert rest["speedup"].isna().all()
    assert rest["estimated_speedup"].notna().tolist() == [True, True, False]


def test_a_scheme_that_fails_when_it_is_compiled_gives_way_to_the_next(monkeypatch):
    def checked(self, who, really=Example.checked):
        if "seven" in who.strategy:
            raise frodolab.InputError("It is too long.")
        return really(self, who)

    monkeypatch.setattr(Example, "checked", checked)
    write({"seven": SEVEN, "fourteen": FOURTEEN})
    frame = found(seconds=0.01).set_index("file")
    assert frame["speedup"].notna().to_dict() == {"fourteen": True, "seven": False}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"paths": "missing"}, "no file or folder 'missing'"),
        ({"paths": ""}, "no file or folder ''"),
        ({"paths": []}, "at least one"),
        ({"paths": 3}, "a path or several"),
        ({"seconds": -1}, "seconds must"),
        ({"seconds": float("nan")}, "seconds must"),
        ({"n": 0}, "n must"),
        ({"batch": [1, 2]}, "batch must"),
        ({"source": "prepard"}, "Did you mean 'prepared'"),
    ],
)
def test_a_bad_argument_is_refused(arguments, message):
    with pytest.raises(frodolab.InputError, match=message):
        found(**arguments)
