"""Run foreign code in another process, so that its crash or hang becomes a message."""

import contextlib
import faulthandler
import os
import pickle
import signal
import subprocess
import sys
import tempfile
import traceback
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar

from frodolab.errors import CheckError, InputError

__all__: list[str] = []

Result = TypeVar("Result")

_folder: Path | None = None  # set in the child


class DeathError(CheckError):
    """The process ended in this step, and with this status, before it had a result."""

    def __init__(self, step: str, status: int) -> None:
        super().__init__(step, status)
        self.step, self.status = step, status

    def __str__(self) -> str:
        return f"{self.step} {ending(self.status)}."


def isolated(function: Callable[..., Result], *arguments: object, fresh: bool = False) -> Result:
    """Return `function(*arguments)`, or raise its InputError or CheckError. A death names its `step`."""
    return (_spawned if fresh else _forked)(function, *arguments)


def _spawned(function: Callable[..., Result], *arguments: object) -> Result:

    def start(folder: Path) -> int:
        (folder / "task").write_bytes(pickle.dumps((function, arguments)))
        command = [sys.executable, "-c", "import frodolab.support.processes as child; child._serve_task()", str(folder)]
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
        return subprocess.run(command, env=environment, stdin=subprocess.DEVNULL, check=False).returncode

    outcome: Result = _outcome(start)
    return outcome


def _forked(function: Callable[..., Result], *arguments: object) -> Result:
    """Like `isolated`, for what cannot be pickled, such as a notebook's function. Without fork, it runs right here."""

    def start(folder: Path) -> int:
        sys.stdout.flush()
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):  # a notebook has idle threads
            child = os.fork()
        if not child:
            try:
                _serve(folder, function, arguments)
            except Exception:
                traceback.print_exc()
            finally:
                os._exit(1)
        try:
            return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        except (KeyboardInterrupt, SystemExit):
            os.kill(child, signal.SIGKILL)
            os.waitpid(child, 0)
            raise

    outcome: Result = _outcome(start) if hasattr(os, "fork") else function(*arguments)
    return outcome


def _outcome(start: Callable[[Path], int]) -> Any:
    with tempfile.TemporaryDirectory(prefix="frodolab-") as name:
        folder = Path(name)
        (folder / "step").write_text("Starting a process", encoding="utf-8")
        status = start(folder)
        if not (folder / "result").exists():
            raise DeathError((folder / "step").read_text(encoding="utf-8"), status)
        outcome = pickle.loads((folder / "result").read_bytes())
    if isinstance(outcome, Exception):
        raise outcome
    return outcome


def ending(status: int) -> str:
    if status >= 0:
        return f"ended the process with status {status}"
    return "did not return in time" if -status == signal.SIGALRM else f"crashed: {signal.strsignal(-status)}"


@contextlib.contextmanager
def step(description: str, seconds: int = 0) -> Iterator[None]:
    """In the child: name what is about to run, and end the process if it takes more than `seconds`."""
    if _folder is not None:
        (_folder / "step").write_text(description, encoding="utf-8")
    alarm: Any = getattr(signal, "alarm", None) if _folder is not None else None
    if alarm:
        alarm(seconds)
    try:
        yield
    finally:
        if alarm:
            alarm(0)


def _serve_task() -> None:
    folder = Path(sys.argv[1])
    _serve(folder, *pickle.loads((folder / "task").read_bytes()))


def _serve(folder: Path, function: Callable[..., object], arguments: tuple[object, ...]) -> None:
    global _folder
    _folder = folder
    os.dup2(2, 1)  # whatever the foreign code prints must not mix with results
    faulthandler.disable()
    for name in ("SIGINT", "SIGALRM", "SIGTERM", "SIGHUP"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), signal.SIG_DFL)
    try:
        outcome = function(*arguments)
    except (InputError, CheckError) as error:
        outcome = error
    (folder / "result").write_bytes(pickle.dumps(outcome))
