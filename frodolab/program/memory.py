"""Addresses, aligned arrays, workspaces, and how much memory there is."""

import contextlib
import ctypes
import os
import struct
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from frodolab.errors import UnsupportedError
from frodolab.program.view import LINE

Words: TypeAlias = NDArray[np.uint16]

SMALL = 2**26  # bytes that are worth neither a look at the free memory nor giving back to the system

WORD, BYTE = np.dtype(np.uint16), np.dtype(np.uint8)
_BYTES_HEADER = bytes.__basicsize__ - 1
# Entry i is the first field of the object at the address 8i.
_FIRST_FIELDS = ctypes.cast(object.__basicsize__, ctypes.POINTER(ctypes.c_uint64))


def address(array: NDArray[Any]) -> int:
    """`array.ctypes.data` in a tenth of the time: numpy's C interface puts the data pointer first in an array."""
    pointer: int = _FIRST_FIELDS[id(array) >> 3]
    return pointer


def bytes_address(data: bytes) -> int:
    """Where the content of a bytes object lies: CPython keeps it inline, after the header."""
    return id(data) + _BYTES_HEADER


def aligned_words(rows: int, cols: int) -> Words:
    """An uninitialised matrix that starts on a cache line."""
    size = 2 * rows * cols
    if size > SMALL:
        require(size, "This product")
    raw = np.empty(size + LINE, BYTE)
    return np.ndarray((rows, cols), WORD, raw, -_FIRST_FIELDS[id(raw) >> 3] % LINE)


def aligned(array: NDArray[Any]) -> NDArray[Any]:
    """The array if it is C-contiguous and starts on a cache line; else a copy that is and does."""
    if array.flags.c_contiguous and address(array) % LINE == 0:
        return array
    return aligned_copy(array)


def aligned_copy(array: NDArray[Any]) -> NDArray[Any]:
    copy = Workspace(array.nbytes).bytes.view(array.dtype).reshape(array.shape)
    copy[...] = array
    return copy


class Workspace:
    __slots__ = ("base", "bytes", "size")

    def __init__(self, size: int) -> None:
        self.bytes = aligned_words(1, (size + 1) // 2).view(BYTE)[0, :size]
        self.base = struct.pack("Q", address(self.bytes))  # its address, as a run hands it on
        self.size = size


# A run takes the last workspace out of the pool and puts it back, so threads and nested runs never share one.
pool: list[Workspace] = []


def available() -> int | None:
    """The bytes that this process could still get, where the system says."""
    limits = []
    with contextlib.suppress(AttributeError, OSError, ValueError):
        limits.append(os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES"))
    with contextlib.suppress(OSError, IndexError, ValueError):
        limits.append(1024 * int(Path("/proc/meminfo").read_text().split("MemAvailable:")[1].split()[0]))
    for container_limit in ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"):
        with contextlib.suppress(OSError, ValueError):
            limits.append(int(Path(container_limit).read_text()))
    return min(limits, default=None)


def require(size: int, what: str) -> None:
    """Refuse work that needs more memory than there is, before any of it is touched."""
    if size > SMALL and (limit := available()) is not None and size > limit:
        raise UnsupportedError(f"{what} needs {size / 1e9:,.1f} GB of memory, but {limit / 1e9:,.1f} GB are available.")
