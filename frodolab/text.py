"""Reading and writing users' files."""

import contextlib
import json
import os
import secrets
from collections.abc import Iterator
from pathlib import Path
from typing import IO

__all__: list[str] = []


def encoding_of(start: bytes) -> str:
    """The codec for a text that starts with these bytes: UTF-8, -16 or -32, with or without a mark."""
    return json.detect_encoding(start[:4])


def read_text(path: Path) -> str:
    content = path.read_bytes()
    return content.decode(encoding_of(content), errors="replace")


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """Write a file that appears under its name only when it is complete."""
    partial = path.with_name(f".{path.name}.{secrets.token_hex(4)}.partial")
    try:
        with partial.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
