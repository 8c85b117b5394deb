"""This module turns users' files into text, and text into C."""

import json
import re
import string
from pathlib import Path

from frodolab.errors import InputError

__all__: list[str] = []

_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "utf_32_le", "utf_32_be", "cp1252"]


def encoding_of(start: bytes) -> str:
    """The codec for a text that starts with these bytes: UTF-8, -16 or -32, with or without a mark."""
    return json.detect_encoding(start[:4])


def decoded(content: bytes, name: object = "The file") -> str:
    """Any Unicode form, or what Windows saves in Western Europe. Left to guess among more, the library errs."""
    import charset_normalizer

    found = charset_normalizer.from_bytes(
        content, cp_isolation=_ENCODINGS, threshold=1, preemptive_behaviour=False
    ).best()
    if found is None:
        raise InputError(f"{name} is not text in UTF-8, UTF-16, UTF-32 or Windows-1252. Save it as UTF-8.")
    return str(found)


def read_text(path: Path) -> str:
    return decoded(path.read_bytes(), path)


def c_string(text: str) -> str:
    """A literal in C, whatever the text has in it."""
    plain = string.ascii_letters + string.digits + " #()-._"
    return '"' + "".join(chr(byte) if chr(byte) in plain else f"\\{byte:03o}" for byte in text.encode()) + '"'


def c_source(path: Path) -> str:
    """The file as a C compiler can read it wherever this text is saved. Its messages still name the original."""
    name = str(path).replace("\\", "\\\\").replace('"', '\\"')
    text = re.sub(r"\r\n?", "\n", read_text(path)).replace("\ufeff", "").rstrip("\x1a")
    return f'#line 1 "{name}"\n{text}\n'
