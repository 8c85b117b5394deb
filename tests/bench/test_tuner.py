import json

import numpy as np
from helpers import cli

import frodolab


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
