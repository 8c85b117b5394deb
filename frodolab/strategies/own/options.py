"""This module finds a function's options: the keyword-only parameters whose defaults a strategy's string can hold."""

import inspect
from collections.abc import Mapping
from typing import TypeAlias

from frodolab.errors import InputError, unknown

Options: TypeAlias = tuple[tuple[str, object], ...]


def _is_plain(value: object) -> bool:
    if type(value) is tuple:
        return all(map(_is_plain, value))
    return value is None or type(value) in (bool, int, float, str)


def defaults_of(function: object) -> dict[str, object]:
    """Return the function's options with their defaults."""
    try:
        parameters = inspect.signature(getattr(function, "py_func", function)).parameters.values()  # type: ignore[arg-type]
    except (TypeError, ValueError):  # a function in C may have no signature
        return {}
    return {p.name: p.default for p in parameters if p.kind is p.KEYWORD_ONLY and _is_plain(p.default)}


def changed_options(label: str, defaults: Mapping[str, object], given: Mapping[str, object]) -> Options:
    """Validate the given options, and return those that differ from their defaults, in the order of the parameters."""
    for name, value in given.items():
        if name not in defaults:
            raise unknown(f"{label} option", name, defaults)
        if not _is_plain(value):
            raise InputError(f"An option is a number, text or a tuple of them, but {name} is {value!r}.")
    return tuple((name, given[name]) for name in defaults if name in given and given[name] != defaults[name])
