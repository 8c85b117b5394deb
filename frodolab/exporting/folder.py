"""Putting an export's files into a folder, without harm to whatever else is there."""

import contextlib
import hashlib
import json
import os
from collections.abc import Mapping
from pathlib import Path

from frodolab import interrupts
from frodolab.errors import InputError
from frodolab.support.files import followed, replacing
from frodolab.support.text import read_text

RECORD = "export.json"
FORMAT, VERSION = "frodolab-export", 1


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _refusal(folder: Path) -> InputError:
    return InputError(f"{folder} has other content. Choose another folder, or pass --overwrite.")


def _is_in_use(folder: Path) -> bool:
    return folder.exists() and any(folder.iterdir())


def claim(out: str | os.PathLike[str], overwrite: bool) -> Path:
    """Refuse now what would be refused after the work. An earlier export may turn out to be the same."""
    folder = Path(out)
    if followed(folder).exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file; an export needs a folder.")
    if _is_in_use(folder) and not (overwrite or (folder / RECORD).exists()):
        raise _refusal(folder)
    return folder


def write(
    folder: Path, texts: Mapping[str, str], facts: Mapping[str, object], overwrite: bool, kind: str = FORMAT
) -> None:
    files = {name: text.encode() for name, text in sorted(texts.items())}
    record = {"format": kind, "version": VERSION, **facts, "sha256": {name: _digest(files[name]) for name in files}}
    files[RECORD] = (json.dumps(record, indent=1) + "\n").encode()
    changed = {name: content for name, content in files.items() if _content(folder / name) != content}
    if _is_in_use(folder) and not overwrite and any((folder / name).exists() for name in changed):
        raise _refusal(folder)
    if taken := [name for name in changed if (folder / name).is_dir()]:
        raise InputError(f"{folder / taken[0]} is a folder, where the export has a file.")
    stale = [path for path in _untouched(folder) if path.relative_to(folder).as_posix() not in files]
    with interrupts.deferred():
        for name, content in changed.items():
            followed(folder / name).parent.mkdir(parents=True, exist_ok=True)
            with replacing(folder / name) as file:
                file.write(content)
        for path in stale:
            path.unlink()
            for parent in path.relative_to(folder).parents[:-1]:
                with contextlib.suppress(OSError):  # unless it is empty now
                    (folder / parent).rmdir()


def _content(path: Path) -> bytes | None:
    return path.read_bytes() if path.is_file() else None


def _untouched(folder: Path) -> list[Path]:
    """The files beside an earlier export's record that are still as it wrote them."""
    with contextlib.suppress(OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
        digests = json.loads(read_text(folder / RECORD))["sha256"]
        inside = [name for name in digests if (folder / name).resolve().is_relative_to(folder.resolve())]
        listed = [name for name in inside if not Path(name).is_absolute() and os.pardir not in Path(name).parts]
        return [
            folder / name for name in listed if (found := _content(folder / name)) and _digest(found) == digests[name]
        ]
    return []
