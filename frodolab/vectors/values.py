"""One value of a dump against the reference's."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from frodolab.params import Params
from frodolab.vectors import dumps
from frodolab.vectors.causes import swap_bytes
from frodolab.vectors.dumps import Entry
from frodolab.vectors.places import locate, place_name
from frodolab.vectors.reading import Text


class Outcome(NamedTuple):
    wrong: float  # the share of entries that differ
    covered: int
    place: str = ""
    detail: str = ""
    cause: str | None = None

    @property
    def distance(self) -> float:
        """For choosing between readings: an exact one first, and the earlier of two that are about as wrong."""
        return round(self.wrong, 1) + bool(self.wrong)


def _compare_bytes(text: Text, p: Params, entry: Entry, expected: bytes) -> Outcome:
    got, start = dumps.as_bytes(text, entry), sum(entry.at)
    if start + len(got) > len(expected):
        return Outcome(1, 0, "length", f"is {start + len(got)} bytes, expected {len(expected)}")
    completed = expected[:start] + got + expected[start + len(got) :]
    if completed == expected:
        return Outcome(0, len(got))
    swapped = got in (swap_bytes(expected), expected[::-1])
    wrong = sum(a != b for a, b in zip(completed, expected, strict=True)) / len(got)
    return Outcome(
        wrong, len(got), *locate(p, entry.name, completed, expected), "swapped byte order" if swapped else None
    )


def _compare_numbers(entry: Entry, numbers: list[int], expected: NDArray[np.int64], q: int) -> Outcome:
    cols = expected.shape[1] if expected.ndim == 2 else 0
    # One index is a row; but with a single number after it, it counts entries as in a C array.
    by_row = len(entry.at) == 2 or (entry.at and cols and len(numbers) > 1)
    start = entry.at[0] * cols + sum(entry.at[1:]) if by_row else sum(entry.at)
    got, span = np.array(numbers, np.int64), slice(start, start + len(numbers))
    if span.stop > expected.size:
        return Outcome(1, 0, "length", f"is at least {span.stop} entries, expected {expected.size}")
    ours = expected.ravel()[span]
    if not len(wrong := np.flatnonzero((got - ours) % q)):
        return Outcome(0, len(got))
    suspects = {
        f"{entry.name} is transposed": expected.T.ravel()[span],
        f"{entry.name} was filled column by column": expected.reshape(expected.shape[::-1]).T.ravel()[span],
        f"{entry.name} has the opposite sign": -ours,
    }
    cause = next((why for why, value in suspects.items() if len(got) >= 4 and not ((got - value) % q).any()), None)
    if len(got) >= 4 and not ((got.astype(np.uint16).byteswap() - ours) % q & 0x7F7F).any():  # bit 15 may be lost
        cause = (
            "swapped byte order, in the code or in the dump: hex digits without spaces are read as little-endian memory"
        )
    first = int(wrong[0])
    shown = (got[first] + q // 2) % q - q // 2 if expected.min() < 0 else got[first] % q
    detail = f"is {shown}, expected {ours[first]} ({len(wrong):,} of {len(got):,} differ)"
    return Outcome(len(wrong) / len(got), len(got), place_name(entry.name, start + first, cols), detail, cause)


def compare(text: Text, p: Params, entry: Entry, expected: Any) -> Outcome:
    if isinstance(expected, bytes):
        return _compare_bytes(text, p, entry, expected)
    if not isinstance(expected, bool):
        q = 2**16 if entry.name == "r" else p.q
        outcomes = [_compare_numbers(entry, numbers, expected, q) for numbers in dumps.as_numbers(text, entry)]
        return min(outcomes, key=lambda outcome: outcome.distance)
    answers = dict.fromkeys(("true", "1", "yes", "accept"), True) | dict.fromkeys(("false", "0", "no", "reject"), False)
    if entry.value.lower() not in answers:
        raise text.error(entry.line, f"accepted must be true or false, got {entry.value[:20]!r}.")
    got = answers[entry.value.lower()]
    return Outcome(got != expected, 1, "the decision", f"is {got}, expected {expected}".lower())
