"""This module asks Linux for permission to use the matrix unit (AMX).

Linux kills a process that uses the unit without having asked. The permission holds for all threads and forked children.
"""

import ctypes
import errno
import functools
import os

from frodolab.errors import UnsupportedError
from frodolab.simd.isa import AMX, Isa, resolve

_ARCH_PRCTL, _REQUEST_PERMISSION, _TILE_DATA = 158, 0x1023, 18
_CAUSES = {
    errno.ENOSPC: "a thread of this process has a signal stack that is too small for the tiles",
    errno.EINVAL: "that takes Linux 5.16 or later",
}


def require_matrix_unit(isa: Isa) -> None:
    """Obtain permission to use AMX if the target has it, or raise UnsupportedError.

    Call this just before a program that uses the unit can run, and no sooner: afterwards Linux refuses small signal
    stacks.
    """
    if isa.matrix_unit != AMX:
        return
    if resolve().matrix_unit != AMX:
        raise UnsupportedError("This program needs the matrix unit (AMX), which this CPU lacks.")
    _obtain()


@functools.cache  # a refusal raises, so only a success is cached
def _obtain() -> None:
    if error := _ask():
        cause = _CAUSES.get(error, os.strerror(error))
        raise UnsupportedError(f"The system does not allow amx to use the CPU's matrix unit: {cause}.")


def _ask() -> int:
    """Request the permission with arch_prctl, and return the error number, or 0 on success."""
    arguments = map(ctypes.c_long, (_ARCH_PRCTL, _REQUEST_PERMISSION, _TILE_DATA))
    return ctypes.get_errno() if ctypes.CDLL(None, use_errno=True).syscall(*arguments) else 0
