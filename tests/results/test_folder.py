import json

import numpy as np
import pandas as pd
import pytest
from helpers import random_words, reference_product

import frodolab
from frodolab.bench import cells, runner
from frodolab.results import folder
from frodolab.strategies.rwcf import Rwcf

SWEEP = {"strategies": ["rwcf", "strassen"], "n": 32, "batches": [1, 2, 3], "rounds": 6, "progress": False}

# A run as format version 1 stores it. It must open in every later release.
SAMPLES_V1 = "experiment,source,isa,n,batch,operation,strategy,round,calls,nanoseconds\n" + "".join(
    f"sweep,aes,avx2,640,2,sa,rwcf,{r},2,400000\n"
    f'sweep,aes,avx2,640,2,sa,"strassen(levels=2, leaf=tiled)",{r},1,100000\n'
    for r in range(6)
)
RECORD_V1 = {
    "format": "frodolab-run",
    "version": 1,
    "kind": "sweep",
    "started": "2026-12-25T12:00:00+00:00",
    "finished": True,
    "machine": {"cpu": "Some CPU", "microarchitecture": "znver2"},
    "cells": [
        {"experiment": "sweep", "source": "aes", "isa": "avx2", "n": 640, "batch": 2, "rounds": 6}
        | {"contenders": [["sa", "rwcf"], ["sa", "strassen(levels=2, leaf=tiled)"]]}
    ],
}


@pytest.fixture
def stored(tmp_path):
    (tmp_path / "samples.csv").write_text(SAMPLES_V1)
    (tmp_path / "run.json").write_text(json.dumps(RECORD_V1))
    return tmp_path


def test_format_version_1_opens(stored):
    results = frodolab.load(stored)
    summary = results.summary()
    assert summary["seconds"].tolist() == [2e-4, 1e-4]
    assert summary["ratio"].tolist() == [1, 0.5]
    assert summary["rows"].tolist() == [16, 16]
    assert results.crossovers()["crossover"].tolist() == ["faster throughout, from batch 2"]
    assert "Some CPU" in repr(results)


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode(),
        lambda text: text.replace(",", "\t").replace("\t leaf", ", leaf").encode("utf-16"),
        lambda text: (
            "sep=;\n" + text.replace(",", ";").replace("; leaf", ", leaf").replace("00000", "00.000")
        ).encode(),
        lambda text: (
            "My run,,\n\n" + text.replace("400000", '"400,000.00"').title()[:72] + text[72:] + ",,,\n"
        ).encode(),
        lambda text: text.replace("\n", "\r").replace("400000", "4.00E+05").rstrip().encode(),
    ],
)
def test_samples_that_a_spreadsheet_saved_again_read_the_same(stored, resave):
    before = frodolab.load(stored).frame
    (stored / "samples.csv").write_bytes(resave(SAMPLES_V1))
    pd.testing.assert_frame_equal(frodolab.load(stored).frame, before)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("samples.csv", "", "lacks the columns"),
        ("samples.csv", SAMPLES_V1.replace("calls", "count"), "lacks the columns calls"),
        ("samples.csv", SAMPLES_V1.replace("3,2,400000", "3,2,fast"), "line 8: nanoseconds must be a whole number"),
        ("samples.csv", SAMPLES_V1.replace("3,2,400000", "3,0,400000"), "line 8: calls"),
        ("samples.csv", SAMPLES_V1.replace("3,2,400000", "3,2"), "line 8: no value for nanoseconds"),
        ("samples.csv", SAMPLES_V1 + SAMPLES_V1, "twice"),
        ("run.json", "{", "not valid JSON"),
        ("run.json", "[]", "not the record"),
        ("run.json", json.dumps(RECORD_V1 | {"version": 2}), "Upgrade"),
        ("run.json", json.dumps(RECORD_V1 | {"cells": [1]}), "damaged"),
    ],
    ids=lambda value: value[:20],
)
def test_damaged_files_are_explained(stored, name, content, message):
    (stored / name).write_text(content)
    with pytest.raises(ValueError, match=message):
        frodolab.load(stored)


def with_one_value_replaced(value, by):
    yield by
    if isinstance(value, dict):
        yield from (value | {key: new} for key, old in value.items() for new in with_one_value_replaced(old, by))
    elif isinstance(value, list):
        yield from ([new, *value[1:]] for new in with_one_value_replaced(value[0], by))


@pytest.mark.parametrize("wrong", [None, "x", -1, 1.5, [], [[1]], {"a": {}}], ids=str)
def test_a_wrong_type_anywhere_in_the_record_gives_a_result_or_a_message(stored, wrong):
    cell = RECORD_V1["cells"][0] | {"isa": "portable", "n": 8, "contenders": [["sa", "rwcf"]]}
    defaults = {"strassen": {"leaf": {"strategy": "rwcf", "options": {"panel": 8}}}}
    whole = RECORD_V1 | {"finished": False, "machine": frodolab.info(), "defaults": defaults, "cells": [cell]}
    messages = 0
    for record in with_one_value_replaced(whole, wrong):
        (stored / "samples.csv").write_text(SAMPLES_V1)
        (stored / "run.json").write_text(json.dumps(record))
        try:
            frodolab.compare(stored, stored, baseline="rwcf(8)")
            runner.resume("sweep", stored, progress=False)
        except frodolab.InputError:
            messages += 1
    assert messages > 20


def test_save_and_load_lose_nothing_and_overwrite_nothing(tmp_path):
    results = frodolab.sweep(**SWEEP)
    assert len(results.frame) == 2 * 3 * 6
    results.save(tmp_path)
    again = frodolab.load(tmp_path)
    pd.testing.assert_frame_equal(again.frame, results.frame)
    assert again.record["machine"] == frodolab.info()
    with pytest.raises(ValueError, match="already holds results"):
        results.save(tmp_path)
    with pytest.raises(ValueError, match="already holds results"):
        frodolab.sweep(**SWEEP, out=tmp_path)
    results.select(batch=1).save(tmp_path, overwrite=True)
    assert len(frodolab.load(tmp_path).frame) == 12


@pytest.fixture
def interrupted(tmp_path, monkeypatch):
    def measure(cell):
        if cell.batch == 3:
            raise KeyboardInterrupt
        return cells.measure(cell)

    with monkeypatch.context() as patch:
        patch.setattr(runner, "measure", measure)
        with pytest.raises(KeyboardInterrupt):
            frodolab.sweep(**SWEEP, out=tmp_path)
    return tmp_path


@pytest.mark.parametrize(("cut", "kept"), [(0, 24), (2, 12), (200, 12)])
def test_resuming_keeps_finished_cells_and_repeats_a_torn_one(interrupted, cut, kept):
    samples = interrupted / "samples.csv"
    samples.write_bytes(samples.read_bytes()[: -cut or None])
    before = frodolab.load(interrupted).frame
    assert len(before) == kept
    results = frodolab.sweep(**SWEEP, out=interrupted, resume=True)
    pd.testing.assert_frame_equal(results.frame[:kept], before)
    assert len(results.frame) == 36
    assert results.record["finished"]


def test_a_run_is_resumed_only_as_it_began(interrupted, monkeypatch):
    with pytest.raises(ValueError, match="other settings"):
        frodolab.sweep(**SWEEP | {"n": 48}, out=interrupted, resume=True)
    with folder.locked(interrupted), pytest.raises(ValueError, match="Another run"):
        frodolab.sweep(**SWEEP, out=interrupted, resume=True)
    monkeypatch.setattr("frodolab.simd.isa.cpu_name", lambda: "Another CPU")
    with pytest.raises(ValueError, match="another cpu"):
        frodolab.sweep(**SWEEP, out=interrupted, resume=True)


def test_a_wrong_strategy_is_not_timed(monkeypatch):
    monkeypatch.setattr(Rwcf, "add_sa", lambda *_: None)
    with pytest.raises(frodolab.CheckError, match="rwcf gave a wrong result"):
        frodolab.sweep(**SWEEP)


def test_the_float_product_that_checks_results_equals_the_reference(rng):
    x, y = random_words(rng, 4, 1344), random_words(rng, 1344, 9)
    x[0], y[:, 0] = 0xFFFF, 0xFFFF
    assert np.array_equal(cells.exact_product(x, y), reference_product(x, y))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"strategies": "transpose", "source": "shake"}, "cannot generate it by columns"),
        ({"batches": [1, 10**10]}, "GB of memory"),
        ({"batches": []}, "got none"),
        ({"source": "aess"}, "Did you mean 'aes'"),
        ({"rounds": 2}, "rounds must be"),
    ],
)
def test_an_impossible_sweep_is_refused_before_anything_is_written(tmp_path, change, message):
    with pytest.raises(ValueError, match=message):
        frodolab.sweep(**SWEEP | change, out=tmp_path / "run")
    assert not (tmp_path / "run").exists()


def test_a_figure_has_time_and_ratio_for_each_size_and_source():
    figure = frodolab.sweep(**SWEEP | {"n": [16, 32]}, source=["aes", "shake"], operation="as").plot()
    assert [axes.get_title() for axes in figure.axes] == ["n = 16", "n = 32", "", ""] * 2
    assert figure._repr_png_().startswith(b"\x89PNG")


@pytest.mark.parametrize(("operation", "source"), [("keygen", "shake"), ("encaps", "aes"), ("decaps", "stored")])
def test_whole_operations_can_be_swept(operation, source):
    results = frodolab.sweep(**SWEEP | {"n": 640}, operation=operation, source=source)
    assert set(results.frame["operation"]) == {operation}
    assert results.plot().axes[0].get_ylabel() == "operations per second"
    with pytest.raises(ValueError, match="need n = 640, 976, 1344"):
        frodolab.sweep(**SWEEP, operation=operation, source=source)
