import ctypes
import os
import signal
import subprocess
import sys
import time

import pytest
from helpers import python

import frodolab
from frodolab.support.processes import DeathError, isolated, isolated_items, start_python, step

pytestmark = pytest.mark.usefixtures("fresh_interpreters")
both_kinds = pytest.mark.parametrize("fresh", [False, True], ids=["fork", "fresh"])

SCRIPT = """
import frodolab

print("started")

def make(factor):
    @frodolab.strategy
    def closure(out, x, y):
        out += factor * x @ y
    return closure

print(frodolab.sweep(make(1), n=16, batches=1, rounds=6, progress=False).frame["process"].nunique())
"""


def test_a_closure_runs_in_a_new_interpreter():
    word = "captured"

    def work():
        yield word
        yield "pytest" in sys.modules

    assert list(isolated_items(work, fresh=True)) == ["captured", False]


def test_what_cannot_be_pickled_gets_a_fork():
    function = ctypes.CDLL(None).getpid
    [child] = isolated_items(lambda: iter([function()]), fresh=True)
    assert child != os.getpid()


def test_a_crash_is_a_message_and_loses_no_item():
    def work():
        yield 1
        os.abort()

    items = isolated_items(work, fresh=True)
    assert next(items) == 1
    with pytest.raises(frodolab.CheckError, match="crashed: Aborted"):
        next(items)


@pytest.mark.slow
def test_a_script_needs_no_main_guard(tmp_path):
    (tmp_path / "study.py").write_text(SCRIPT)
    printed = subprocess.run([sys.executable, tmp_path / "study.py"], capture_output=True, text=True, check=True)
    assert (printed.stdout + printed.stderr).split() == ["started", "5"]


def plant(folder, *names):
    """Write modules that leave a file behind if they run."""
    for name in names:
        (folder / f"{name}.py").write_text(f"open({str(folder / name)!r} + '.ran', 'w').close()")


@pytest.mark.parametrize("leak", ["none", "sys.path", "PYTHONPATH"])
def test_a_child_imports_nothing_from_the_current_folder_by_accident(leak, tmp_path, monkeypatch):
    plant(tmp_path, "signal", "pickle", "cloudpickle", "frodolab", "sitecustomize", "colorsys", "org")
    monkeypatch.chdir(tmp_path)
    if leak == "sys.path":  # as after python -c, after python -m, and in a notebook
        monkeypatch.setattr(sys, "path", ["", ".", str(tmp_path), *sys.path])
    if leak == "PYTHONPATH":  # as after PYTHONPATH=$PYTHONPATH:/somewhere
        monkeypatch.setenv("PYTHONPATH", os.pathsep.join(["", ".", os.environ.get("PYTHONPATH", "")]))
    assert isolated(lambda: __import__("colorsys") and "pytest" in sys.modules, fresh=True) is False
    assert start_python("-c", "import signal, colorsys").wait() == 0
    assert list(tmp_path.glob("*.ran")) == []


def test_a_child_imports_the_users_modules_from_the_current_folder(tmp_path):
    (tmp_path / "colorsys.py").write_text(
        "import sys\ndef work():\n    import later\n    return later.WORD, 'wave' in sys.modules"
    )
    (tmp_path / "later.py").write_text("WORD = 'found'")
    code = "import colorsys, wave, frodolab.support.processes as p; print(*p.isolated(colorsys.work, fresh=True))"
    assert python(code, cwd=tmp_path) == "found False"


def test_work_that_a_new_interpreter_cannot_load_gets_a_fork(monkeypatch):
    module = type(sys)("only_in_memory")
    exec("import os\ndef parent(): return os.getppid()", vars(module))
    monkeypatch.setitem(sys.modules, module.__name__, module)
    assert isolated(module.parent, fresh=True) == os.getpid()


def test_without_fork_a_crash_is_still_a_message(monkeypatch):
    monkeypatch.delattr(os, "fork")
    assert isolated(os.getpid) != os.getpid()
    with pytest.raises(DeathError, match="crashed: Aborted"):
        isolated(os.abort)
    function = ctypes.CDLL(None).getpid
    with pytest.warns(UserWarning, match="in frodolab's own process"):
        assert isolated(lambda: function()) == os.getpid()


@pytest.mark.parametrize("fresh", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_a_step_that_takes_too_long_is_named(fresh):
    def work():
        with step("The first", 60):
            pass
        with step("The second", 1):
            time.sleep(60)

    with pytest.raises(DeathError, match="The second did not return in time"):
        isolated(work, fresh=fresh)


@both_kinds
def test_an_expected_error_keeps_its_type_and_prints_go_to_stderr(fresh, capfd, tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text("print('a banner', flush=True)")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))

    def work():
        print("from Python", end=" ")
        os.write(1, b"from C")
        yield bytes(10**6)
        raise frodolab.UnsupportedError("no more")

    items = isolated_items(work, fresh=fresh)
    assert next(items) == bytes(10**6)
    with pytest.raises(frodolab.UnsupportedError, match="no more"):
        next(items)
    assert capfd.readouterr() == ("", "from Python from C")


@both_kinds
def test_the_child_rests_between_items_and_ends_with_the_generator(fresh, tmp_path):
    def work():
        yield os.getpid()
        (tmp_path / "went on").touch()

    items = isolated_items(work, fresh=fresh)
    child = next(items)
    time.sleep(0.05)
    items.close()
    assert not (tmp_path / "went on").exists()
    with pytest.raises(ProcessLookupError):
        os.kill(child, 0)


@both_kinds
def test_ctrl_c_ends_the_child(fresh):
    def work():
        yield os.getpid()
        os.kill(os.getppid(), signal.SIGINT)
        time.sleep(60)

    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        child = next(items := isolated_items(work, fresh=fresh))
        with pytest.raises(KeyboardInterrupt):
            next(items)
    finally:
        signal.signal(signal.SIGINT, before)
    with pytest.raises(ProcessLookupError):
        os.kill(child, 0)


@pytest.mark.slow
def test_a_crash_is_noticed_while_a_fork_of_the_child_lives_on():
    def work():
        if not (helper := os.fork()):
            time.sleep(600)
            os._exit(0)
        with step(str(helper)):
            os.abort()

    with pytest.raises(DeathError, match="crashed") as death:
        isolated(work)
    os.kill(int(death.value.step), signal.SIGKILL)
