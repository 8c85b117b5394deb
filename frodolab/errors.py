"""The errors that bad input raises, and the checks that several modules share."""

import difflib
import operator
from collections.abc import Callable, Iterable
from typing import Any

__all__ = ["CheckError", "InputError", "InputTypeError", "UnsupportedError"]


class InputError(ValueError):
    """An argument or a file is not what was expected."""


class InputTypeError(InputError, TypeError):
    """An argument has the wrong type."""


class UnsupportedError(InputError):
    """The request is well formed, but this strategy or this machine cannot serve it."""


class CheckError(RuntimeError):
    """Something that was checked turned out to be wrong."""


def unknown(kind: str, name: object, known: Iterable[str], show: Callable[[str], str] = str) -> InputError:
    """The error for a name that is not among `known`, with the nearest one as a suggestion."""
    spellings = {choice.lower(): choice for choice in known}
    close = difflib.get_close_matches(str(name).lower(), spellings, n=1)
    hint = f" Did you mean {spellings[close[0]]!r}?" if close else ""
    choices = f"Choose from: {', '.join(map(show, spellings.values()))}." if spellings else "There are none."
    return InputError(f"Unknown {kind} {name!r}.{hint} {choices}")


def choice(kind: str, name: object, known: Iterable[str]) -> str:
    """The member of `known` that `name` spells, in any letter case."""
    known = list(known)
    for candidate in known:
        if isinstance(name, str) and candidate.lower() == name.lower():
            return candidate
    raise unknown(kind, name, known)


def integer(name: str, value: Any, low: int, high: int | None = None) -> int:
    """`value` as an int between `low` and `high` inclusive."""
    if type(value) is int and low <= value and (high is None or value <= high):
        return value
    expected = f"an integer from {low} to {high}" if high is not None else f"an integer of at least {low}"
    if isinstance(value, bool) or not hasattr(value, "__index__"):
        raise InputTypeError(f"{name} must be {expected}, got {value!r}.")
    number = operator.index(value)
    if number < low or (high is not None and number > high):
        raise InputError(f"{name} must be {expected}, got {number}.")
    return number


def flag(name: str, value: object) -> bool:
    """Return `value` if it is True or False, and raise InputTypeError otherwise."""
    if not isinstance(value, bool):
        raise InputTypeError(f"{name} must be True or False, got {value!r}.")
    return value


def octets(name: str, value: Any) -> bytes:
    """`value`, which may be any bytes-like object, as bytes."""
    if type(value) is bytes:
        return value
    try:
        return bytes(memoryview(value))
    except TypeError:
        hint = " For hexadecimal text, use bytes.fromhex." if isinstance(value, str) else ""
        message = f"{name} must be bytes, bytearray or memoryview, got {type(value).__name__}.{hint}"
        raise InputTypeError(message) from None
