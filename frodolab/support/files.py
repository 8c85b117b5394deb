"""Write a single file so that it appears whole or not at all. `folders` does the same for several files at once."""

import contextlib
import os
import secrets
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from frodolab.support.interrupts import unwinding

__all__: list[str] = []

PARTIAL = ".partial"


def partial_in(folder: Path) -> Path:
    """Return a new hidden name for unfinished output. It is short, since the final name may be as long as any."""
    return folder / f".frodolab-{secrets.token_hex(6)}{PARTIAL}"


@contextlib.contextmanager
def errors_naming(path: Path) -> Iterator[None]:
    """Make an `OSError` name this path, where it would name a temporary file or, as for a full disk, none."""
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), os.fspath(path)) from None


@contextlib.contextmanager
def appearing(path: Path) -> Iterator[IO[bytes]]:
    """Write a new file that takes this name only when it is complete."""
    partial = partial_in(path.parent)
    with unwinding(), errors_naming(path):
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
    """Write a file that a user named, as `appearing` does. A link stays a link, and a pipe or device is written to."""
    with errors_naming(path), path.open("wb") if is_stream(path) else appearing(followed(path)) as file:
        yield file


def is_stream(path: Path) -> bool:
    """Return whether this is a pipe or a device, which is written to and never replaced."""
    return path.is_char_device() or path.is_fifo()


def followed(path: Path) -> Path:
    """Return where the name leads, whether or not anything is there yet."""
    with contextlib.suppress(FileNotFoundError):
        path.stat()  # a circle of links, or a name that is too long, is an error now and not after the work
    return path.resolve()


def require_writable(path: Path) -> None:
    """Raise now the `OSError` that a read-only place would give after the work. `path` is a file or a folder."""
    if is_stream(path):
        return
    target = followed(path)
    probe = partial_in(next(each for each in (target, *target.parents) if each.is_dir()))
    with errors_naming(path):
        probe.touch()
        probe.unlink()
