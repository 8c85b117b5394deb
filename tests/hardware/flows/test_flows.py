"""Synthesis, routing and standard cells give plausible figures, and refuse a damaged library."""

import gzip
import json
import shutil
from pathlib import Path

import pytest
from helpers import cli

from frodolab import hardware
from frodolab.errors import InputError
from frodolab.hardware.flows.standard_cells import read_liberty

CELLS = Path("/usr/share/qflow/tech/osu018/osu018_stdcells.lib")  # of the Debian package


@pytest.mark.slow
def test_sixteen_multipliers_take_sixteen_dsps():
    [unit] = json.loads(cli("hardware", "synth", "--json").stdout)
    assert unit["dsps"] == unit["cells"]["DSP48E2"] == 16
    assert min(unit["luts"], unit["flip_flops"], unit["brams"]) > 0


@pytest.mark.slow
@pytest.mark.parametrize(("part", "mhz"), [("unit", 110), ("kem", 85)])
def test_it_routes_at_its_clock(part, mhz):
    """The router's seed is fixed, so this is no timed test."""
    [routed] = json.loads(cli("hardware", "synth", "--part", part, "--ecp5", "--json").stdout)
    assert routed["mhz"] >= mhz
    assert routed["dsps"] == 16


@pytest.mark.skipif(not (CELLS.exists() and shutil.which("sta")), reason="needs qflow-tech-osu018 and opensta")
@pytest.mark.slow
def test_standard_cells(tmp_path, monkeypatch):
    saved = tmp_path / "my cells.lib.gz"
    saved.write_bytes(gzip.compress(CELLS.read_text().replace("\n", "\r\n").encode("utf-8-sig")))
    full, narrow = hardware.asic(CELLS, multipliers=1), hardware.asic(saved, multipliers=1, narrow=True)
    assert 0 < narrow.mm2 < full.mm2 < 1
    assert 20 < full.mhz < 2000
    monkeypatch.setenv("PATH", "")
    done = cli("hardware", "synth", "-T", 1, "--liberty", CELLS, "--json")
    assert [(row["mm2"], row["mhz"]) for row in json.loads(done.stdout)] == [(full.mm2, None)]
    assert "needs OpenSTA" in done.stderr


@pytest.mark.parametrize(
    ("name", "content"),
    [("a.lib", b""), ("a.lib", b"library (a) { cell (b) {"), ("a.lib", b"library (a) { }"), ("a.lib.gz", b"not so")],
)
@pytest.mark.slow
def test_a_damaged_liberty_file(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    [message] = cli("hardware", "synth", "--liberty", tmp_path / name, status=2).stderr.splitlines()
    assert f"{name} is damaged" in message


def test_a_gigabyte_of_blank_lines_is_refused_before_it_is_unpacked(tmp_path):
    (tmp_path / "cells.lib.gz").write_bytes(gzip.compress(b"\n" * 2**20) * 1000)
    with pytest.raises(InputError, match="times its size"):
        read_liberty(tmp_path / "cells.lib.gz")


def test_an_area_shows_its_totals_without_every_cell():
    area = hardware.Area("unit", "T = 16", 900, 600, 16, 14.5, {"LUT6": 900})
    assert repr(area) == "Area(part='unit', design='T = 16', luts=900, flip_flops=600, dsps=16, brams=14.5)"
