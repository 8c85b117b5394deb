import pandas as pd

import frodolab

SMALL = {"n": 32, "batches": [1, 2], "rounds": 6, "progress": False}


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
