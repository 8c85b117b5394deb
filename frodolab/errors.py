"""This module defines frodolab's exceptions, and the argument checks that several modules share."""

import difflib
import operator
from collections.abc import Callable, Iterable
from typing import Any

__all__ = ["CheckError", "InputError", "InputTypeError", "UnsupportedError"]


class InputError(ValueError):
    """An InputError means that an argument or a file is not what was expected."""


class InputTypeError(InputError, TypeError):
    """An InputTypeError means that an argument has the wrong type. It is both an InputError and a TypeError."""


class UnsupportedError(InputError):
    """An UnsupportedError means that a request is well formed, but the strategy or the machine cannot serve it."""


class CheckError(RuntimeError):
    """A CheckError means that code under test failed a check, for example by giving a wrong result or by crashing."""


def unknown(kind: str, name: object, known: Iterable[str], show: Callable[[str], str] = str) -> InputError:
    """Return the error for a name that is not among `known`. Its message suggests the closest known name.

    `kind` says what the name stands for, such as "strategy", and `show` formats each known name for the message.
    """
    spellings = {choice.lower(): choice for choice in known}
    close = difflib.get_close_matches(str(name).lower(), spellings, n=1)
    hint = f" Did you mean {spellings[close[0]]!r}?" if close else ""
    choices = f"Choose from: {', '.join(map(show, spellings.values()))}." if spellings else "There are none."
    return InputError(f"Unknown {kind} {name!r}.{hint} {choices}")


def choice(kind: str, name: object, known: Iterable[str]) -> str:
    """Return the member of `known` that equals `name` in any letter case, or raise InputError."""
    known = list(known)
    for candidate in known:
        if isinstance(name, str) and candidate.lower() == name.lower():
            return candidate
    raise unknown(kind, name, known)


def integer(name: str, value: Any, low: int, high: int | None = None) -> int:
    """Return `value` as an int, or raise InputError unless it is an integer from `low` to `high` inclusive."""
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
    """Return a bytes-like `value` as bytes, and raise InputTypeError for anything else."""
    if type(value) is bytes:
        return value
    try:
        return bytes(memoryview(value))
    except TypeError:
        hint = " For hexadecimal text, use bytes.fromhex." if isinstance(value, str) else ""
        message = f"{name} must be bytes, bytearray or memoryview, got {type(value).__name__}.{hint}"
        raise InputTypeError(message) from None
