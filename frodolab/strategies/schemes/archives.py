"""This module reads a scheme's matrices from an .npz archive, without running any code from it.

An entry whose matrices differ in shape is a pickle. Not even numpy's own classes get its data: stand-ins record what it
would have built.
"""

import contextlib
import io
import pickle
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from frodolab.errors import InputError, unknown

MOST_BYTES = 2**24
TOO_LARGE = "a scheme may take 16 MiB, and this is larger"
_PARTS_OF_AN_ARRAY = {
    ("numpy", "ndarray"),
    ("numpy", "dtype"),
    ("numpy.core.multiarray", "_reconstruct"),
    ("numpy._core.multiarray", "_reconstruct"),
}


class _StandIn:
    def __init__(self, *arguments: Any) -> None:
        self.arguments = arguments

    def __setstate__(self, state: Any) -> None:
        self.state = state


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if (module, name) not in _PARTS_OF_AN_ARRAY:
            raise InputError(f"it has a pickle that refers to {module}.{name}. Only arrays of numbers are read")
        return _StandIn


def _numbers(data: bytes, dtype: np.dtype[Any], shape: Any, fortran: bool) -> NDArray[Any]:
    if dtype.kind not in "iufbc" or (array := np.frombuffer(data, dtype)).imag.any():
        raise InputError(f"it holds {dtype}, not real numbers")
    return array.real.reshape(shape, order="F" if fortran else "C")


def _rebuilt(array: _StandIn) -> NDArray[Any]:
    _, shape, dtype, fortran, data = array.state
    return _numbers(data, np.dtype(f"{dtype.state[1]}{dtype.arguments[0]}"), shape, fortran)


@contextlib.contextmanager
def _readable() -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # a damaged zip file, header or pickle can raise nearly anything
        raise InputError(f"it is not a readable archive of arrays ({type(error).__name__}: {error})") from None


@_readable()
def read_entries(path: Path, key: str | None) -> tuple[bytes, ...]:
    """Return the bytes of the entry `key`. Without a key, return the arrays u, v and w, or the only entry."""
    with zipfile.ZipFile(path) as archive:
        members = {name.removesuffix(".npy").replace(" ", ""): name for name in archive.namelist()}
        apart = next((list(names) for names in ("uvw", "UVW") if members.keys() >= set(names)), None)
        if key is None and len(members) != 1 and not apart:
            raise InputError(f"it has {len(members)} entries. Pick one with key=, from: {'; '.join(members)}")
        wanted = (apart or list(members)) if key is None else [key.replace(" ", "")]
        if wanted[0] not in members:
            raise unknown("key", key, members)
        if sum(archive.getinfo(members[name]).file_size for name in wanted) > MOST_BYTES:
            raise InputError(TOO_LARGE)
        return tuple(archive.open(members[name]).read(MOST_BYTES) for name in wanted)


def _array(entry: bytes) -> Any:
    stream, header = io.BytesIO(entry), np.lib.format
    reader = header.read_array_header_1_0 if header.read_magic(stream) == (1, 0) else header.read_array_header_2_0
    shape, fortran, dtype = reader(stream)
    if dtype.kind == "O":
        return [_rebuilt(item) for item in _Unpickler(stream).load().state[-1]]
    return _numbers(stream.read(), dtype, shape, fortran)


@_readable()
def matrices_in(entries: tuple[bytes, ...]) -> list[NDArray[Any]]:
    """Return the matrices U, V and W from the bytes that `read_entries` gives."""
    matrices = _array(entries[0]) if len(entries) == 1 else [np.asarray(_array(entry)) for entry in entries]
    if len(matrices) != 3:
        raise InputError(f"it must have the three matrices U, V and W, but has {len(matrices)}")
    return list(matrices)
