"""Addresses, aligned arrays, workspaces, and how much memory there is."""

import contextlib
import ctypes
import os
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from frodolab.errors import UnsupportedError

Words: TypeAlias = NDArray[np.uint16]

LINE = 64  # bytes in a cache line, and in the widest vector
_SMALL = 2**26  # bytes that are worth neither a look at the free memory nor giving back

WORD, _BYTE = np.dtype(np.uint16), np.dtype(np.uint8)
_pointer_at = ctypes.c_size_t.from_address
_OBJECT_HEADER = object.__basicsize__
_BYTES_HEADER = bytes.__basicsize__ - 1


def address(array: NDArray[Any]) -> int:
    """`array.ctypes.data` in a tenth of the time: numpy's C interface puts the data pointer first in an array."""
    return _pointer_at(id(array) + _OBJECT_HEADER).value


def bytes_address(data: bytes) -> int:
    """Where the content of a bytes object lies: CPython keeps it inline, after the header."""
    return id(data) + _BYTES_HEADER


def aligned(shape: tuple[int, ...], dtype: np.dtype[Any], size: int) -> NDArray[Any]:
    """An uninitialised array of `size` bytes that starts on a cache line."""
    if size > _SMALL:
        require(size, "This product")
    raw = np.empty(size + LINE, _BYTE)
    return np.ndarray(shape, dtype, raw, -_pointer_at(id(raw) + _OBJECT_HEADER).value % LINE)


def aligned_bytes(size: int) -> NDArray[np.uint8]:
    return aligned((size,), _BYTE, size)


def aligned_words(rows: int, cols: int) -> Words:
    return aligned((rows, cols), WORD, 2 * rows * cols)


class Workspace:
    __slots__ = ("address", "bytes", "size")

    def __init__(self, size: int) -> None:
        self.bytes = aligned_bytes(size)
        self.address, self.size = address(self.bytes), size


# A run takes a workspace out of the pool and puts it back, so threads and nested runs never share one.
_workspaces: list[Workspace] = []


def borrow(size: int) -> Workspace:
    try:
        workspace = _workspaces.pop()
    except IndexError:
        return Workspace(size)
    return workspace if workspace.size >= size else Workspace(size)


def give_back(workspace: Workspace) -> None:
    if workspace.size <= _SMALL:
        _workspaces.append(workspace)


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
    if size > _SMALL and (limit := available()) is not None and size > limit:
        raise UnsupportedError(f"{what} needs {size / 1e9:,.1f} GB of memory, but {limit / 1e9:,.1f} GB are available.")
