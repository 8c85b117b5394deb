"""Machine code on disk.

An entry is named after everything that went into it and carries a checksum of that name and its content, so a stale,
damaged or misplaced entry is a miss. Entries appear by an atomic rename. An unwritable cache costs only time.
"""

import contextlib
import functools
import hashlib
import os
import time
from pathlib import Path

from frodolab.errors import InputError
from frodolab.support.files import PARTIAL, appearing

_SUFFIX = ".frodolab-code"
_KEEP_SECONDS = 30 * 24 * 3600


def directory() -> Path:
    if chosen := os.environ.get("FRODOLAB_CACHE_DIR"):
        return Path(chosen)
    return Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")) / "frodolab"


def entries() -> list[Path]:
    try:
        return list(directory().glob(f"*{_SUFFIX}"))
    except OSError:
        return []


def _checksum(key: str, code: bytes) -> bytes:
    return hashlib.sha256(key.encode() + code).digest()


def read(key: str) -> bytes | None:
    path = directory() / (key + _SUFFIX)
    try:
        content = path.read_bytes()
    except OSError:
        return None
    checksum, code = content[:32], content[32:]
    if checksum != _checksum(key, code):
        return None
    with contextlib.suppress(OSError):
        os.utime(path)
    return code


def write(key: str, code: bytes) -> None:
    with contextlib.suppress(OSError):
        directory().mkdir(parents=True, exist_ok=True)
        _prune()
        with appearing(directory() / (key + _SUFFIX)) as file:
            file.write(_checksum(key, code) + code)


@functools.cache
def _prune() -> None:
    """Once in a process, drop the entries that nobody has used for a month, and what killed writers left."""
    for path in (*entries(), *directory().glob(f".frodolab-*{PARTIAL}")):
        with contextlib.suppress(OSError):
            if path.stat().st_mtime < time.time() - _KEEP_SECONDS:
                path.unlink()


def clear_cache() -> int:
    """Delete the compiled code, and nothing else in its folder. Return the number of entries deleted."""
    found = entries()
    for path in found:
        try:
            path.unlink(missing_ok=True)
        except OSError as error:
            raise InputError(f"Cannot delete {path}: {error.strerror}.") from None
    return len(found)
