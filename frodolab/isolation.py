"""Run foreign code in another process, so that its crash or hang becomes a message."""

import contextlib
import os
import pickle
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar

from frodolab.errors import CheckError, InputError

__all__: list[str] = []

Result = TypeVar("Result")

_folder: Path | None = None  # set in the child


def isolated(function: Callable[..., Result], *arguments: object) -> Result:
    """Return `function(*arguments)`, or raise its InputError or CheckError. A death names its `step`."""
    with tempfile.TemporaryDirectory(prefix="frodolab-") as name:
        folder = Path(name)
        (folder / "task").write_bytes(pickle.dumps((function, arguments)))
        (folder / "step").write_text("Starting Python", encoding="utf-8")
        command = [sys.executable, "-c", "import frodolab.isolation as child; child._serve()", name]
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
        status = subprocess.run(command, env=environment, stdin=subprocess.DEVNULL, check=False).returncode
        if not (folder / "result").exists():
            raise CheckError(f"{(folder / 'step').read_text(encoding='utf-8')} {_ending(status)}.")
        outcome: Result | Exception = pickle.loads((folder / "result").read_bytes())
    if isinstance(outcome, Exception):
        raise outcome
    return outcome


def _ending(status: int) -> str:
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


def _serve() -> None:
    global _folder
    _folder = Path(sys.argv[1])
    os.dup2(2, 1)  # whatever the foreign code prints must not mix with results
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    function, arguments = pickle.loads((_folder / "task").read_bytes())
    try:
        outcome = function(*arguments)
    except (InputError, CheckError) as error:
        outcome = error
    (_folder / "result").write_bytes(pickle.dumps(outcome))
