"""Opening a user's file as text, and what the readers make of it."""

import bz2
import contextlib
import gzip
import io
import itertools
import lzma
import os
import re
import shutil
import sys
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import IO, Any, TypeAlias

from frodolab.errors import InputError, InputTypeError
from frodolab.support.text import encoding_of

Source: TypeAlias = str | os.PathLike[str] | IO[bytes]  # "-" is standard input

_COMPRESSIONS: dict[bytes, tuple[str, Any]] = {
    b"\x1f\x8b": ("gzip", gzip.open),
    b"\xfd7zXZ\0": ("xz", lzma.open),
    b"BZh": ("bz2", bz2.open),
}
_ZIP = b"PK\x03\x04"
_VECTOR_FILES = (".rsp", ".kat", ".vec", ".json", ".digest")  # in an archive that also holds others


@dataclass
class Record:
    """A test case as a file has it."""

    function: str  # or "digest"
    line: int
    label: str = ""
    header: str | None = None  # the parameter set that the file names
    valid: bool = True
    count: int | None = None
    values: dict[str, bytes] = field(default_factory=dict)
    lines: dict[str, int] = field(default_factory=dict)  # of each value


class Text:
    """A stream of text that knows its name."""

    def __init__(self, stream: Any, name: str) -> None:
        """Read either `stream`, which takes any Unicode form and any line ends, or `raw`."""
        rewound = _Rewound(stream)
        encoding = encoding_of(rewound.start)
        self.name, self.raw = name, io.BufferedReader(rewound)
        self.stream = io.TextIOWrapper(self.raw, encoding, errors="replace")
        self.start = rewound.start.decode(encoding, "replace").lstrip()
        self.is_binary = len(re.findall(r"[\0-\x08\ufffd]", self.start)) > len(self.start) / 4

    @contextlib.contextmanager
    def blaming(self, line: int) -> Iterator[None]:
        """An InputError gets the file and the line."""
        try:
            yield
        except InputError as error:
            raise self.error(line, str(error)) from None

    def number(self, line: int, name: str, value: str) -> int:
        if not re.fullmatch(r"[0-9]{1,12}[,;]?", value):
            raise self.error(line, f"{name} must be a decimal number, got {value[:20]!r}.")
        return int(value.rstrip(",;"))

    def error(self, line: int, problem: str) -> InputError:
        return InputError(f"{self.name}, line {line}: {problem}")

    def lines(self, limit: int) -> Iterator[tuple[int, str]]:
        for number in itertools.count(1):
            line = self.stream.readline(limit + 1)
            if len(line) > limit:
                raise self.error(number, f"the line is longer than {limit:,} characters, which no value needs.")
            if not line:
                return
            yield number, line.replace("\ufeff", "")  # joined files have a mark in the middle


class _Rewound(io.RawIOBase):
    """A stream with its first bytes put back, which a pipe cannot do itself."""

    def __init__(self, stream: Any) -> None:
        self._stream = stream
        self.start = self._pending = stream.read(4096)
        if not isinstance(self.start, bytes):
            raise InputTypeError("Expected a path or a file that is open in binary mode.")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._pending[: len(buffer)] or self._stream.read(len(buffer))
        self._pending = self._pending[len(data) :]
        buffer[: len(data)] = data
        return len(data)


def _opened(source: Source, stack: contextlib.ExitStack) -> tuple[Any, str]:
    if source == "-":
        return sys.stdin.buffer, "standard input"
    if isinstance(source, str | os.PathLike):
        try:
            return stack.enter_context(open(source, "rb")), os.fspath(source)
        except OSError as error:
            raise InputError(f"Cannot read {os.fspath(source)}: {error.strerror}.") from None
    if not hasattr(source, "read"):
        raise InputTypeError(f"Expected a path or a binary file, got {type(source).__name__}.")
    return source, str(getattr(source, "name", "the input"))


def _members(stream: Any, name: str, copy: IO[bytes]) -> Iterator[Text]:
    """A zip file is read from its end, which a pipe cannot do. So it goes to a `copy` first."""
    shutil.copyfileobj(stream, copy)
    archive = zipfile.ZipFile(copy)
    files = [each for each in archive.namelist() if not re.search(r"/$|(^|/)(\.[^./]|__MACOSX)", each)]
    for member in [each for each in files if each.lower().endswith(_VECTOR_FILES)] or files:
        try:
            opened = archive.open(member)
        except (RuntimeError, NotImplementedError) as error:  # a password, or an unknown method
            raise InputError(f"Cannot unpack {name}: {error}.") from None
        yield Text(opened, f"{name} ({member})")


@contextlib.contextmanager
def open_texts(source: Source) -> Iterator[tuple[str, Iterator[Text]]]:
    """Its name, and the file itself or those that it holds. Unpacking streams, so the limits of a plain file apply."""
    with contextlib.ExitStack() as stack:
        stream, name = _opened(source, stack)
        raw = _Rewound(stream)
        kind, unpack = next((each for mark, each in _COMPRESSIONS.items() if raw.start.startswith(mark)), ("", None))
        try:
            if raw.start.startswith(_ZIP):
                kind = "zip"
                yield name, _members(raw, name, stack.enter_context(tempfile.TemporaryFile()))
            else:
                buffered = io.BufferedReader(raw)
                yield name, iter([Text(unpack(buffered) if unpack else buffered, name)])
        except (EOFError, OSError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
            if not kind:
                raise
            raise InputError(f"{name} is a damaged or truncated {kind} file: {error}.") from None


@contextlib.contextmanager
def open_text(source: Source) -> Iterator[Text]:
    with open_texts(source) as (name, texts):
        found = list(itertools.islice(texts, 2))
        if len(found) != 1:
            raise InputError(f"{name} must hold exactly one file. Unpack the one that you mean.")
        yield found[0]
