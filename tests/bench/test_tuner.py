import json

import numpy as np
import pytest
from helpers import cli

import frodolab


@pytest.mark.slow
def test_tune_stores_what_auto_then_picks(tuning_file):
    options = "-n", 64, "--batches", "1,4", "--source", "stored", "--isa", "portable", "--json"
    winners = {(w["operation"], w["rows"]): w["strategy"] for w in json.loads(cli("tune", *options).stdout)["winners"]}
    assert set(winners) == {("sa", 8), ("sa", 32), ("as", 8)}
    for rows in (8, 32):
        plan = frodolab.plan(np.ones((rows, 64), int), np.ones((64, 64), int), isa="portable")
        assert str(plan.strategy) == winners["sa", rows]
    assert "Tuned 0 of" in cli("tune", "--seconds", "1e-9").stdout


def test_a_users_grid_is_searched_but_never_stored(tmp_path, tuning_file):
    source = "def f(out, x, y, *, waste=1):\n    for _ in range(waste): x @ y\n    out += x @ y"
    (tmp_path / "k.py").write_text(source)
    grid = f"{tmp_path}/k.py:f(waste=[0, 2])"
    winners = frodolab.tune(strategies=grid, n=32, batches=1, source="stored", progress=False)
    assert set(winners["yours"]) <= {f"{tmp_path}/k.py:f(waste={waste})" for waste in (0, 2)}
    assert all(name in tuning_file.read_text() for name in winners["for_auto"])
    assert "k.py" not in tuning_file.read_text()
    times = [row for row in winners.attrs["times"] if row["operation"] == "sa"]
    assert sorted(row["strategy"] for row in times) == [f"{tmp_path}/k.py:f(waste={waste})" for waste in (0, 2)]
    assert all(row["seconds"] > 0 for row in times)


FLAWED = """
import os

def f(out, x, y, *, flaw="none"):
    if flaw == "raises":
        raise ValueError("a bad point")
    if flaw == "crashes" and y.shape == (48, 48):  # which only the timed problem has
        os.abort()
    out += x @ y
"""


def test_a_bad_point_of_a_grid_is_reported_and_skipped(tmp_path, tuning_file, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "k.py").write_text(FLAWED)
    problem = {"n": 48, "batches": 2, "source": "stored", "progress": False}
    with pytest.warns(UserWarning, match="Skipping k.py:f") as warned:
        winners = frodolab.tune(strategies="k.py:f(flaw=['raises', 'crashes', 'none'])", **problem)
    raises, crashes = winners.attrs["skipped"].values()
    assert "a bad point" in raises
    assert "crashed: Aborted" in crashes
    assert len(warned) == 2
    assert list(winners["yours"]) == ["k.py:f"]
    with pytest.raises(frodolab.CheckError, match="a bad point"):
        frodolab.tune(strategies="k.py:f(flaw='raises')", **problem)


@pytest.mark.parametrize("seconds", [True, 0, "1", float("nan")])
def test_seconds_must_be_a_positive_number(seconds):
    with pytest.raises(frodolab.InputError, match="seconds must be a positive number"):
        frodolab.tune(seconds)
