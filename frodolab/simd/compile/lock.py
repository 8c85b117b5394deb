"""This module makes sure that a compilation runs to its end.

If Ctrl-C or a fork interrupts one, numba stays locked or half initialised for the rest of the process.
"""

import contextlib
import os
from collections.abc import Iterator

from llvmlite.binding import ffi
from numba.core.compiler_lock import global_compiler_lock

from frodolab.support import interrupts


@contextlib.contextmanager
def compiling() -> Iterator[None]:
    """Hold numba's compiler lock, and defer Ctrl-C, until the block ends."""
    with interrupts.deferred(), global_compiler_lock:
        yield


# A fork waits for any compilation, even of a user's @njit. In the child, the forking thread owns each lock.
# llvmlite has its own lock, which a thread takes even to free an object. The lock listed last is acquired first.
if hasattr(os, "register_at_fork"):
    for lock in (ffi.lib._lock._lock, global_compiler_lock):
        os.register_at_fork(before=lock.acquire, after_in_parent=lock.release, after_in_child=lock.release)
