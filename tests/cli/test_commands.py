import json
import os
import signal
import subprocess
import sys
import time

import pytest
from helpers import cli, python

import frodolab

SMALL = ["-n", "32", "--batches", "1-3", "--rounds", "6"]


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_help_loads_nothing_heavy():
    code = "import sys; from frodolab.cli import main; main(['--help'], standalone_mode=False); print(*sys.modules)"
    assert not {"numpy", "numba", "pandas", "matplotlib", "rich"} & set(python(code).split())


def test_every_public_name_loads():
    assert all(getattr(frodolab, name) is not None for name in frodolab.__all__)


def test_info_and_strategies():
    assert "portable" in json.loads(cli("info", "--json").stdout)["instruction_sets"]
    assert "numba" in cli("info").stdout
    assert {"name": "rwcf", "options": {"panel": 8}}.items() <= json.loads(cli("strategies", "--json").stdout)[
        2
    ].items()
    assert "levels=1, leaf=rwcf" in cli("strategies").stdout


def test_cache_clear(tmp_path, monkeypatch):
    monkeypatch.setenv("FRODOLAB_CACHE_DIR", str(tmp_path))
    (tmp_path / "one.frodolab-code").touch()
    assert "Deleted 1" in cli("cache", "clear").stdout


def test_sweep_then_plot(tmp_path):
    printed = json.loads(cli("sweep", "rwcf", "tiled", *SMALL, "--json").stdout)
    assert [(row["strategy"], row["batch"]) for row in printed["summary"]][2:4] == [("rwcf", 3), ("tiled", 1)]
    paths = cli("plot", printed["folder"], "--baseline", "tiled", "--out", "again").stdout.split()
    assert [path[-4:] for path in paths] == [".png", ".svg", ".pdf"] * 4 + [".txt", ".tex", "html"]
    assert (tmp_path / paths[0]).read_bytes().startswith(b"\x89PNG")


def test_reproduce_prints_published_beside_measured(tmp_path):
    paper_isa = "avx2" if "avx2" in frodolab.info()["instruction_sets"] else "auto"  # so that there is one pass
    output = cli("reproduce", "--quick", "--only", "table2", "--isa", paper_isa, "--budget", 0, "--out", "run").stdout
    assert "published" in output
    assert "202 (0.51)" in output
    assert "within noise" in (tmp_path / "run/report.html").read_text()
    before = (tmp_path / "run/samples.csv").read_bytes()
    assert "already holds results" in cli("reproduce", "--out", "run", status=2).stderr
    assert json.loads(cli("reproduce", "--resume", "--out", "run", "--json").stdout)["claims"]
    assert (tmp_path / "run/samples.csv").read_bytes() == before


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
@pytest.mark.slow
def test_a_stopped_run_resumes(tmp_path, stop):
    command = [sys.executable, "-m", "frodolab", "sweep", "rwcf", "-n", "32", "--batches", "1-40", "--rounds", "60"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, preexec_fn=_default_interrupt) as process:
        while process.poll() is None and not any(
            p.stat().st_size > 6000 for p in tmp_path.glob("results/*/samples.csv")
        ):
            time.sleep(0.01)
        process.send_signal(stop)
        message = process.stderr.read()
    assert "Traceback" not in message
    assert stop == signal.SIGKILL or ("--resume" in message and process.returncode == 130)
    [folder] = tmp_path.glob("results/*")
    before = frodolab.load(folder).frame
    assert 0 < len(before) < 2400
    cli("sweep", "--resume")
    after = frodolab.load(folder).frame
    assert len(after) == 2400
    assert after[: len(before)].equals(before)


def _default_interrupt():
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # a shell's background jobs ignore it


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["sweep"], "at least one strategy"),
        (["sweep", "rwfc"], "Did you mean 'rwcf'"),
        (["sweep", "rwcf", "--batches", "9-1"], "rising ranges"),
        (["sweep", "rwcf", "--batches", "0"], "at least 1"),
        (["sweep", "rwcf", "--baseline", "tiled"], "Unknown baseline"),
        (["sweep", "rwcf", "--isa", "avx3"], "Did you mean"),
        (["sweep", "rwcf", "--out", "/dev/null/x"], "Not a directory"),
        (["reproduce", "--resume"], "no unfinished run"),
        (["reproduce", "--only", "table"], "Did you mean 'table2'"),
        (["reproduce", "--resume", "--overwrite"], "Choose one"),
        (["plot", "missing"], "does not exist"),
        (["plot", "."], "no samples.csv"),
        (["swep"], "Did you mean 'sweep'"),
    ],
)
def test_bad_usage_gets_one_message_and_status_2(arguments, message):
    assert message in cli(*arguments, status=2).stderr


def test_a_narrow_encoding_gives_no_traceback(tmp_path):
    (tmp_path / "dump").write_text("[encaps]\nss = " + "00" * 16)
    for arguments, status, expected in (
        (["strategies"], 0, rb"\u27e8a,b,c"),
        (["vectors", "diff", "FrodoKEM-640-AES", "dump"], 1, rb"ct \u2016 k"),
        (["sweep", "--help"], 0, b"--batches"),
    ):
        environment = os.environ | {"PYTHONIOENCODING": "cp437"}
        done = subprocess.run([sys.executable, "-m", "frodolab", *arguments], capture_output=True, env=environment)
        assert done.returncode == status
        assert b"Error" not in done.stderr  # a slow run shows progress there
        assert expected in done.stdout


def test_every_blas_that_numpy_ships_with_is_held_to_one_thread(monkeypatch):
    monkeypatch.setattr(os, "environ", {"MKL_NUM_THREADS": "4"})
    cli("m4", "header")
    assert [os.environ[name] for name in ("OPENBLAS_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")] == ["1", "1"]
    assert os.environ["MKL_NUM_THREADS"] == "4"
