"""Compiling must run to its end. Cut short by Ctrl-C or by a fork, it leaves numba locked or half set up for good."""

import contextlib
import os
from collections.abc import Iterator

from numba.core.compiler_lock import global_compiler_lock

from frodolab import interrupts


@contextlib.contextmanager
def compiling() -> Iterator[None]:
    with interrupts.deferred(), global_compiler_lock:
        yield


# A fork waits for whoever compiles, a user's @njit included. The child inherits the lock as the forking thread's.
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=global_compiler_lock.acquire,
        after_in_parent=global_compiler_lock.release,
        after_in_child=global_compiler_lock.release,
    )
