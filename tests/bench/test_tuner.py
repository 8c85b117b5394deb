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
