"""Ctrl-C, around work that must not be cut in two."""

import contextlib
import signal
import threading
from collections.abc import Iterator
from types import FrameType

__all__: list[str] = []


@contextlib.contextmanager
def deferred() -> Iterator[None]:
    """An interrupt takes effect when the block ends."""
    handler = signal.getsignal(signal.SIGINT)
    if threading.current_thread() is not threading.main_thread() or not callable(handler):
        yield  # Python raises nothing here
        return
    arrived: list[FrameType | None] = []
    signal.signal(signal.SIGINT, lambda _, frame: arrived.append(frame))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
        if arrived:
            handler(signal.SIGINT, arrived[0])


def deferred_while_numba_compiles(function: object) -> contextlib.AbstractContextManager[None]:
    """For a call of a user's function, which numba may be about to compile."""
    return deferred() if getattr(function, "overloads", None) == {} else contextlib.nullcontext()
