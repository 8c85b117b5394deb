"""Compiling must run to its end. Cut short by Ctrl-C or by a fork, it leaves numba locked or half set up for good."""

import contextlib
import os
from collections.abc import Iterator

from llvmlite.binding import ffi
from numba.core.compiler_lock import global_compiler_lock

from frodolab.support import interrupts


@contextlib.contextmanager
def compiling() -> Iterator[None]:
    with interrupts.deferred(), global_compiler_lock:
        yield


# A fork waits for whoever compiles, a user's @njit included. The child inherits each lock as the forking thread's.
# llvmlite has one of its own, which a thread also takes when it only drops an object. The last here is taken first.
if hasattr(os, "register_at_fork"):
    for lock in (ffi.lib._lock._lock, global_compiler_lock):
        os.register_at_fork(before=lock.acquire, after_in_parent=lock.release, after_in_child=lock.release)
