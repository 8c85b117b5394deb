import csv
import json

import pandas as pd
import pytest
from helpers import cli

import frodolab
from frodolab.report import style

SMALL = {"n": 32, "batches": [1, 2], "rounds": 6, "progress": False}
NAME = r"=1+<b>$\x$_&|%"


def add(out, x, y):
    out += x @ y


def test_a_users_name_stays_text_everywhere(tmp_path):
    results = frodolab.sweep(["rwcf", frodolab.strategy(add, name=NAME)], **SMALL, out=tmp_path)
    with (tmp_path / "samples.csv").open() as file:
        assert {row["strategy"] for row in csv.DictReader(file)} == {"rwcf", f"'{NAME}"}
    assert set(frodolab.load(tmp_path).frame["strategy"]) == {"rwcf", NAME}
    for kind in ("batching", "winners", "limit", "memory"):
        assert style.render(results.select(strategy=NAME).plot(kind=kind), "svg")  # as mathematics, it would not parse
    for kind, expected in {
        "markdown": r"=1+\<b\>\$\\x\$\_\&\|%",
        "latex": r"=1+\textless{}b\textgreater{}\$\textbackslash{}x\$\_\&\textbar{}\%",
        "html": r"=1+&lt;b&gt;$\x$_&amp;|%",
        "csv": f"'{NAME}",
    }.items():
        assert expected in cli("compare", tmp_path, "--format", kind).stdout
    assert NAME in cli("compare", tmp_path).stdout


def test_two_functions_of_one_name_are_not_mixed_up():
    first, second = frodolab.strategy(add, name="twin"), frodolab.strategy(lambda *_: None, name="twin")
    assert len(frodolab.sweep(first, **SMALL).frame) == 12
    with pytest.raises(ValueError, match="same name"):
        frodolab.sweep([first, second], **SMALL)


def test_compare_points_out_different_machines(tmp_path):
    here = frodolab.sweep(["rwcf", "tiled"], **SMALL)
    slower = here.frame.assign(nanoseconds=2 * here.frame["nanoseconds"])
    frodolab.Results(slower, here.record | {"machine": {"cpu": "Elsewhere"}}).save(tmp_path)
    frame = frodolab.compare(here, tmp_path)
    ours, theirs = (part.reset_index() for _, part in frame.groupby("run", sort=False))
    pd.testing.assert_series_equal(theirs["seconds"], 2 * ours["seconds"])
    pd.testing.assert_series_equal(theirs["ratio_high"], ours["ratio_high"])
    assert [note[:18] for note in frame.attrs["notes"]] == ["Different machines"]
    assert frodolab.compare(here, here).attrs["notes"] == []


def test_a_sweep_from_a_toml_file(tmp_path, monkeypatch):
    (tmp_path / "study").mkdir()
    (tmp_path / "study/k.py").write_text("def mine(out, x, y):\n    out += x @ y\n")
    settings = (
        'strategies = ["rwcf", "k.py:mine"]\nn = [24, 50]\nbatches = "1-2"\nrounds = 99\nbaseline = "k.py:mine"\n'
    )
    (tmp_path / "study/s.toml").write_text(settings, "utf-8-sig", newline="\r\n")
    monkeypatch.chdir(tmp_path)
    assert "ratio to k.py:mine" in cli("sweep", "study/s.toml", "--rounds", 6, "--out", "run").stdout
    assert len(frodolab.load("run").frame) == 2 * 2 * 2 * 6
    (tmp_path / "s.toml").write_text(settings.replace("batches", "batch"))
    assert "Did you mean 'batches'" in cli("sweep", "s.toml", status=2).stderr


def test_resuming_never_loads_a_file_that_only_the_record_names(tmp_path):
    (tmp_path / "k.py").write_text("def mine(out, x, y):\n    out += x @ y\n")
    record = frodolab.sweep(f"{tmp_path}/k.py:mine", **SMALL, out=tmp_path / "run").record
    (tmp_path / "run/run.json").write_text(json.dumps(record | {"finished": False}))
    assert "repeat its whole command" in cli("sweep", "--resume", "--out", tmp_path / "run", status=2).stderr
