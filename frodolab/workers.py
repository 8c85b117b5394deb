"""Run a generator in a fresh process, and take its items one at a time.

The process is a new interpreter, so it has its own memory layout and does not run the user's script again. Work that
cannot be pickled, such as a closure over a C library, gets a fork instead.
"""

import contextlib
import os
import pickle
import signal
import subprocess
import sys
import traceback
import warnings
from collections.abc import Callable, Generator, Iterator
from typing import IO, Any, NamedTuple, TypeVar

import cloudpickle

from frodolab.errors import CheckError, InputError
from frodolab.support.processes import ending

__all__: list[str] = []

Item = TypeVar("Item")


class _Worker(NamedTuple):
    requests: IO[bytes]  # a byte asks for the next item
    answers: IO[bytes]  # a pickle each: a list with the item, an empty one at the end, or an error
    stop: Callable[[], int]  # ends the process, and gives its status


def in_a_fresh_process(work: Callable[[], Iterator[Item]]) -> Generator[Item, None, None]:
    """The items of `work()`. The process rests while the caller handles one, so neither disturbs the other."""
    worker = _spawned(work) or _forked(work)
    if worker is None:
        yield from work()
        return
    try:
        while answer := _ask(worker):
            yield answer[0]
    finally:
        _close(worker)


def _ask(worker: _Worker) -> list[Any]:
    try:
        worker.requests.write(b"?")
        answer = pickle.load(worker.answers)
    except (EOFError, OSError, pickle.UnpicklingError):
        status = worker.stop()
        if status == -signal.SIGINT:
            raise KeyboardInterrupt from None
        raise CheckError(f"The process that times the contenders {ending(status)}.") from None
    if isinstance(answer, Exception):
        raise answer
    return list(answer)


def _close(worker: _Worker) -> None:
    worker.stop()
    worker.requests.close()
    worker.answers.close()


def _spawned(work: Callable[[], Iterator[Any]]) -> _Worker | None:
    try:
        task = cloudpickle.dumps(work)
    except Exception:  # pickling a user's object can raise nearly anything
        return None
    command = [sys.executable, "-P", "-c", "import frodolab.workers as child; child._serve_spawned()"]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    child = subprocess.Popen(command, env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    assert child.stdin
    assert child.stdout

    def stop() -> int:
        child.kill()
        return child.wait()

    worker, loaded = _Worker(child.stdin.raw, child.stdout, stop), False  # type: ignore[attr-defined]
    try:
        with contextlib.suppress(OSError):
            pickle.dump(task, child.stdin)
            child.stdin.flush()
            loaded = child.stdout.read(1) == b"!"
    finally:
        if not loaded:
            _close(worker)
    return worker if loaded else None


def _serve_spawned() -> None:
    answers = os.fdopen(os.dup(1), "wb")
    _become_a_worker()
    try:
        work = pickle.loads(pickle.load(sys.stdin.buffer))
    except Exception:  # it names something that only the parent has
        return
    answers.write(b"!")
    answers.flush()
    _serve(work, sys.stdin.buffer, answers)


def _forked(work: Callable[[], Iterator[Any]]) -> _Worker | None:
    if not hasattr(os, "fork"):
        return None
    (read_request, write_request), (read_answer, write_answer) = os.pipe(), os.pipe()
    sys.stdout.flush()
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):  # a notebook has idle threads
        child = os.fork()
    if not child:
        try:
            os.close(write_request)
            os.close(read_answer)
            _become_a_worker()
            _serve(work, os.fdopen(read_request, "rb"), os.fdopen(write_answer, "wb"))
        except Exception:
            traceback.print_exc()
        finally:
            os._exit(1)
    os.close(read_request)
    os.close(write_answer)
    statuses: list[int] = []

    def stop() -> int:
        if not statuses:
            os.kill(child, signal.SIGKILL)
            statuses.append(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
        return statuses[0]

    return _Worker(os.fdopen(write_request, "wb", buffering=0), os.fdopen(read_answer, "rb"), stop)


def _become_a_worker() -> None:
    os.dup2(2, 1)  # whatever a contender prints must not mix with results
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    warnings.simplefilter("ignore")  # the parent has given them


def _serve(work: Callable[[], Iterator[Any]], requests: IO[bytes], answers: IO[bytes]) -> None:
    items = work()
    with contextlib.suppress(BrokenPipeError):  # the parent is gone
        while requests.read(1):
            answer: object
            try:
                answer = [next(items)]
            except StopIteration:
                answer = []
            except (InputError, CheckError) as error:
                answer = error
            pickle.dump(answer, answers)
            answers.flush()
    os._exit(0)
