"""Ctrl-C and other signals, around work that must not be cut in two."""

import contextlib
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from types import FrameType
from typing import Any, NamedTuple

__all__: list[str] = []


class _Replacement(NamedTuple):
    """One of our signal handlers stands in for the user's."""

    number: int
    ours: Callable[[int, FrameType | None], None]
    users: Any

    def undo(self) -> None:
        if signal.getsignal(self.number) is self.ours:  # otherwise the user has set a new one, which stays
            signal.signal(self.number, self.users)


_replacements: list[_Replacement] = []  # the innermost is last


@contextlib.contextmanager
def _handling(number: int, handler: Callable[[int, FrameType | None], None]) -> Iterator[None]:
    _replacements.append(replacement := _Replacement(number, handler, signal.getsignal(number)))
    try:
        signal.signal(number, handler)
        yield
    finally:
        replacement.undo()
        _replacements.remove(replacement)


def _undo_replacements() -> None:
    """Give a fork the user's handlers, since it may never reach the end of the blocks that replaced them."""
    for replacement in reversed(_replacements):
        replacement.undo()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_undo_replacements)


@contextlib.contextmanager
def deferred() -> Iterator[None]:
    """An interrupt takes effect when the block ends."""
    handler = signal.getsignal(signal.SIGINT)
    if threading.current_thread() is not threading.main_thread() or not callable(handler):
        yield  # Python raises nothing here
        return
    arrived: list[FrameType | None] = []
    try:
        with _handling(signal.SIGINT, lambda _, frame: arrived.append(frame)):
            yield
    finally:
        if arrived:
            handler(signal.SIGINT, arrived[0])


@contextlib.contextmanager
def unwinding() -> Iterator[None]:
    """A signal to terminate first runs the block's `finally` clauses, and then ends the process as it would have."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    numbers = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    arrived: list[int] = []
    changes = contextlib.ExitStack()

    def unwind(number: int, _: FrameType | None) -> None:
        arrived.append(number)
        changes.enter_context(_repeated_if_dropped(number))
        raise SystemExit(128 + number)

    try:
        with changes:
            for number in numbers:
                if signal.getsignal(number) is signal.SIG_DFL:
                    changes.enter_context(_handling(number, unwind))
            yield
    finally:
        if arrived:
            signal.signal(arrived[0], signal.SIG_DFL)  # it may have arrived while the handler was being put back
            signal.raise_signal(arrived[0])


@contextlib.contextmanager
def _repeated_if_dropped(number: int) -> Iterator[None]:
    """Python drops an exception that is raised in a destructor, and the process would go on regardless."""
    report = sys.unraisablehook

    def dropped(error: "sys.UnraisableHookArgs") -> None:
        if error.exc_type is SystemExit:
            threading.Timer(0.01, os.kill, (os.getpid(), number)).start()  # at once, it would be dropped in here
        else:
            report(error)

    sys.unraisablehook = dropped
    try:
        yield
    finally:
        sys.unraisablehook = report


def deferred_while_numba_compiles(function: object) -> contextlib.AbstractContextManager[None]:
    """For a call of a user's function, which numba may be about to compile."""
    return deferred() if getattr(function, "overloads", None) == {} else contextlib.nullcontext()
