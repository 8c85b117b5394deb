import csv
import json

import numpy as np
import pandas as pd
import pytest
from helpers import cli

import frodolab
from frodolab.report import style
from frodolab.strategies import base, tuning

SMALL = {"n": 32, "batches": [1, 2], "rounds": 6, "progress": False}
S, A = np.ones((8, 64), np.uint16), np.ones((64, 64), np.uint16)
NAME = r"=1+<b>$\x$_&|%"


def add(out, x, y):
    out += x @ y


@pytest.fixture
def tuning_file(tmp_path, monkeypatch):
    monkeypatch.setenv("FRODOLAB_TUNING", str(tmp_path / "tuning.json"))
    yield tmp_path / "tuning.json"
    base.changed()


def version_1(strategy="winograd", cpu=None, **changes):
    """What format version 1 stores. It must be used by every later release."""
    entry = {"isa": "portable", "operation": "sa", "source": "stored", "n": 64, "rows": 8, "strategy": strategy}
    return json.dumps(
        {"format": "frodolab-tuning", "version": 1, "cpus": {cpu or tuning.this_cpu(): [entry]}} | changes
    )


def chosen(s=S, a=A):
    return str(frodolab.plan(s, a, isa="portable").strategy)


def test_auto_uses_a_winner_for_problems_near_it(tuning_file):
    tuning_file.write_text(version_1(), "utf-16")
    assert chosen() == chosen(np.ones((12, 70), int), np.ones((70, 70), int)) == "winograd"
    assert chosen(np.ones((80, 64), int)) == "tiled"


@pytest.mark.parametrize(
    "content",
    ["{", "[]", version_1(version=2), version_1(cpu="another"), version_1("auto"), version_1("k.py:f"), version_1(7)],
    ids=range(7),
)
def test_a_damaged_or_foreign_file_is_ignored_with_a_warning_and_not_lost(tuning_file, content, recwarn):
    tuning_file.write_text(content)
    with pytest.warns(UserWarning, match="It is ignored"):
        assert chosen() == "rwcf"
    frodolab.tune(n=64, batches=1, source="stored", isa="portable", progress=False)
    kept = [path.read_text() for path in tuning_file.parent.iterdir()]
    assert content in kept or '"another"' in tuning_file.read_text()


def test_tune_stores_what_auto_then_picks(tuning_file):
    printed = json.loads(
        cli("tune", "-n", 64, "--batches", "1,4", "--source", "stored", "--isa", "portable", "--json").stdout
    )
    winners = {(w["operation"], w["rows"]): w["strategy"] for w in printed["winners"]}
    assert set(winners) == {("sa", 8), ("sa", 32), ("as", 8)}
    assert (chosen(), chosen(np.ones((32, 64), int))) == (winners["sa", 8], winners["sa", 32])
    assert "Tuned 0 of" in cli("tune", "--seconds", "1e-9").stdout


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
