"""This module writes users' files."""

import contextlib
import os
import secrets
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from frodolab.interrupts import unwinding

__all__: list[str] = []

PARTIAL = ".partial"


def partial_beside(path: Path) -> Path:
    """A hidden name in the same folder. It is short, since that of `path` may be as long as the system allows."""
    return path.with_name(f".frodolab-{secrets.token_hex(6)}{PARTIAL}")


@contextlib.contextmanager
def appearing(path: Path) -> Iterator[IO[bytes]]:
    """Write a new file that takes this name only when it is complete."""
    partial = partial_beside(path)
    with unwinding():
        try:
            with partial.open("xb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """Like `appearing`, for a name that a user gave: a link stays a link, and a pipe or a device is written to."""
    if path.is_char_device() or path.is_fifo():
        with path.open("wb") as file:
            yield file
    else:
        with appearing(followed(path)) as file:
            yield file


def followed(path: Path) -> Path:
    """Where the name leads, whether or not anything is there yet."""
    with contextlib.suppress(FileNotFoundError):
        path.stat()  # a circle of links, or a name that is too long, is an error now and not after the work
    return path.resolve()
