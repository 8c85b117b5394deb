"""This module describes Pack, Unpack, Encode and Decode as combinational logic for a group of eight entries.

A group is D bytes when packed, and carries B bytes of mu.
"""

from typing import Any

from amaranth import Cat, Const

from frodolab.params import NBAR, Params


def _entries(group: Any) -> list[Any]:
    return [group.word_select(i, 16) for i in range(NBAR)]


def _widened(entry: Any) -> Any:
    return Cat(entry, Const(0, 16 - len(entry)))


def _bytes_reversed(bits: Any) -> Any:
    return Cat(bits[start : start + 8] for start in reversed(range(0, len(bits), 8)))


def packed(p: Params, group: Any) -> Any:
    """Return the D bytes that Pack makes of eight entries. The first entry's top bit is the first byte's top bit."""
    return _bytes_reversed(Cat(entry[: p.D] for entry in reversed(_entries(group))))


def unpacked(p: Params, data: Any) -> Any:
    """Return the eight entries that Unpack makes of the first D bytes of `data`."""
    bits = _bytes_reversed(data[: 8 * p.D])
    return Cat(_widened(bits.word_select(i, p.D)) for i in reversed(range(NBAR)))


def encoded(p: Params, data: Any) -> Any:
    """Return the eight entries that Encode makes of the first B bytes of `data`."""
    return Cat(_widened(Cat(Const(0, p.D - p.B), data.word_select(i, p.B))) for i in range(NBAR))


def decoded(p: Params, group: Any) -> Any:
    """Return the B bytes that Decode makes of eight entries: the top B of each one's D bits, rounded by the next."""
    return Cat((entry[p.D - p.B : p.D] + entry[p.D - p.B - 1])[: p.B] for entry in _entries(group))
