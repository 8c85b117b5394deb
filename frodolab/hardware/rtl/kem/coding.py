"""Pack, Encode and their inverses, for eight entries: those are D bytes when packed, and carry B bytes of mu."""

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
    """The first entry's top bit is the first byte's top bit."""
    return _bytes_reversed(Cat(entry[: p.D] for entry in reversed(_entries(group))))


def unpacked(p: Params, data: Any) -> Any:
    bits = _bytes_reversed(data[: 8 * p.D])
    return Cat(_widened(bits.word_select(i, p.D)) for i in reversed(range(NBAR)))


def encoded(p: Params, data: Any) -> Any:
    return Cat(_widened(Cat(Const(0, p.D - p.B), data.word_select(i, p.B))) for i in range(NBAR))


def decoded(p: Params, group: Any) -> Any:
    """The bit below a digit rounds it."""
    return Cat((entry[p.D - p.B : p.D] + entry[p.D - p.B - 1])[: p.B] for entry in _entries(group))
