"""This module caches compiled machine code on disk.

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
    """Return the cache's folder: FRODOLAB_CACHE_DIR if that is set, or else `frodolab` in the user's cache folder."""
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
    """Return the code stored under `key` and mark it as recently used, or return None for a miss."""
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
    """Store the code under `key`. A failure to write is ignored."""
    with contextlib.suppress(OSError):
        directory().mkdir(parents=True, exist_ok=True)
        _prune()
        with appearing(directory() / (key + _SUFFIX)) as file:
            file.write(_checksum(key, code) + code)


@functools.cache
def _prune() -> None:
    """Delete the entries, and the partial files of killed writers, that are unused for a month. This runs only once."""
    for path in (*entries(), *directory().glob(f".frodolab-*{PARTIAL}")):
        with contextlib.suppress(OSError):
            if path.stat().st_mtime < time.time() - _KEEP_SECONDS:
                path.unlink()


def clear_cache() -> int:
    """Delete the cache of compiled code. The code is compiled again when a later process needs it.

    The cache is in the folder that FRODOLAB_CACHE_DIR names, or else in `frodolab` under XDG_CACHE_HOME or `~/.cache`.
    Other files in that folder are kept.

    Returns:
        The number of entries deleted.

    Raises:
        InputError: An entry cannot be deleted.
    """
    found = entries()
    for path in found:
        try:
            path.unlink(missing_ok=True)
        except OSError as error:
            raise InputError(f"Cannot delete {path}: {error.strerror}.") from None
    return len(found)
