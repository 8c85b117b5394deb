"""Opening a user's file as text, and what the readers make of it."""

import contextlib
import gzip
import io
import itertools
import os
import sys
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import IO, Any, TypeAlias

from frodolab.errors import InputError, InputTypeError
from frodolab.text import encoding_of

Source: TypeAlias = str | os.PathLike[str] | IO[bytes]  # "-" is standard input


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

    def __init__(self, stream: IO[str], name: str, start: str) -> None:
        self.stream, self.name, self.start = stream, name, start  # `start` is its beginning, without leading space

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

    def hexadecimal(self, line: int, name: str, digits: str) -> bytes:
        digits = "".join(digits.split())
        digits = digits[2:] if digits[:2] in ("0x", "0X") else digits
        try:
            return bytes.fromhex(digits)
        except ValueError:
            for position, digit in enumerate(digits, 1):
                if digit not in "0123456789abcdefABCDEF":
                    raise self.error(
                        line, f"digit {position} of {name} is {digit!r}, which is not hexadecimal."
                    ) from None
            raise self.error(
                line, f"{name} has an odd number of hex digits ({len(digits)}). Is it truncated?"
            ) from None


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


@contextlib.contextmanager
def open_text(source: Source) -> Iterator[Text]:
    """Unpack gzip, and decode any Unicode form and any line ends."""
    with contextlib.ExitStack() as stack:
        stream: Any = source
        if source == "-":
            stream, name = sys.stdin.buffer, "standard input"
        elif isinstance(source, str | os.PathLike):
            name = os.fspath(source)
            try:
                stream = stack.enter_context(open(source, "rb"))
            except OSError as error:
                raise InputError(f"Cannot read {name}: {error.strerror}.") from None
        elif hasattr(source, "read"):
            name = str(getattr(source, "name", "the input"))
        else:
            raise InputTypeError(f"Expected a path or a binary file, got {type(source).__name__}.")
        try:
            raw = _Rewound(stream)
            if raw.start.startswith(b"\x1f\x8b"):
                raw = _Rewound(gzip.GzipFile(fileobj=io.BufferedReader(raw)))
            encoding = encoding_of(raw.start)
            decoded = io.TextIOWrapper(io.BufferedReader(raw), encoding, errors="replace")
            yield Text(decoded, name, raw.start.decode(encoding, "replace").lstrip())
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise InputError(f"{name} is a damaged or truncated gzip file: {error}.") from None
