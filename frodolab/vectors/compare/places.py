"""This module names the place at which two values differ, in the notation of the specification."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from frodolab.params import LEN_SEED_A, NBAR, Params
from frodolab.vectors.oracle import unpacked


class _Part(NamedTuple):
    name: str
    length: int  # in bytes
    kind: str = "bytes"  # or "packed", "words" or "signed"
    cols: int = 0  # of a matrix


def _layout(p: Params, field: str, length: int) -> list[_Part]:
    """Return the consecutive parts of a field, such as seedA and the packed B for pk."""
    pk = [_Part("seedA", LEN_SEED_A), _Part("B", p.len_c1, "packed", NBAR)]
    pkh, tail = ([], _Part("d", p.len_sec)) if p.round1 else ([_Part("pkh", p.len_sec)], _Part("salt", p.len_salt))
    return {
        "pk": pk,
        "sk": [_Part("s", p.len_sec), *pk, _Part("S^T", 2 * NBAR * p.n, "signed", p.n), *pkh],
        "ct": [_Part("B'", p.len_c1, "packed", p.n), _Part("C", p.len_c2, "packed", NBAR), tail],
        "b": pk[1:],
        "c1": [_Part("B'", length, "packed", p.n)],
        "c2": [_Part("C", length, "packed", NBAR)],
        "keygenCoins": [_Part("s", p.len_sec), _Part("seedSE", p.len_se), _Part("z", LEN_SEED_A)],
        "encapsCoins": [_Part("mu", p.len_sec), _Part("salt", p.len_salt)],
        "row": [_Part("entry", length, "words")],
        "e": [_Part("sample", length, "signed")],
        "packed": [_Part("entry", length, "packed")],
        "matrix": [_Part("entry", length, "words", NBAR)],
        "B": [_Part("B", length, "words", NBAR)],
        "Bp": [_Part("B'", length, "words", p.n)],
    }.get(field, [_Part("byte", length)])


def _entries(p: Params, kind: str, data: bytes) -> NDArray[np.int64]:
    if kind == "packed":
        return unpacked(p, data)
    return np.frombuffer(data, {"bytes": "u1", "words": "<u2", "signed": "<i2"}[kind]).astype(np.int64)


def place_name(name: str, index: int, cols: int) -> str:
    """Return the name of the entry at a flat index, such as "B'[3,17]" or "byte 5". `cols` is 0 for a vector."""
    if name in ("byte", "entry", "sample") and not cols:
        return f"{name} {index}"
    return f"{name}[{index // cols},{index % cols}]" if cols else f"{name}[{index}]"


def locate(p: Params, field: str, got: bytes, expected: bytes) -> tuple[str, str]:
    """Return the first place at which two unequal values differ, such as "B'[3,17]", and what each has there."""
    if len(got) != len(expected):
        return "length", f"is {len(got)} bytes, expected {len(expected)}"
    start = 0
    for part in _layout(p, field, len(expected)):
        ours, theirs = (_entries(p, part.kind, value[start : start + part.length]) for value in (expected, got))
        if len(wrong := np.flatnonzero(ours != theirs)):
            first, show = int(wrong[0]), "0x{:02X}" if part.kind == "bytes" else "{}"
            detail = f"is {show.format(theirs[first])}, expected {show.format(ours[first])}"
            return place_name(part.name, first, part.cols), f"{detail} ({len(wrong):,} of {len(ours):,} differ)"
        start += part.length
    raise AssertionError("the values are equal")
