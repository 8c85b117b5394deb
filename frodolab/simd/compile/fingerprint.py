"""This module hashes all that numba compiles into a function, in a way that is the same in every process.

numba freezes the globals and the closure variables of a function, and those of each function that it calls, wherever
they were defined. So the key of the compile cache follows these references, and does not guess from the names of files.
"""

import dataclasses
import hashlib
import inspect
from collections.abc import Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np


def fingerprint(value: object) -> str:
    """Return the SHA-256 digest of a value in hexadecimal, including the code and captured values of its functions."""
    return hashlib.sha256(repr(_described(value, (), [])).encode()).hexdigest()


def _described(value: Any, names: tuple[str, ...], seen: list[object]) -> object:
    """Return a description of the value whose repr is the same in every process.

    `names` are the names that the current code uses, and hence the attributes that it can read from a module or a
    class. An object of an unknown kind is described by its repr. If that contains an address, the only harm is a cache
    miss.
    """
    value = getattr(value, "py_func", value)  # unwrap an @njit function
    if isinstance(value, FunctionType):
        return _function(value, seen)
    if isinstance(value, CodeType):
        return value.co_code, value.co_argcount, value.co_names, _described(value.co_consts, (), seen)
    if isinstance(value, ModuleType | type):
        attributes = {name: vars(value)[name] for name in names if name in vars(value)}
        others = tuple(name for name in names if name not in attributes)  # so that cyclic imports terminate
        return value.__name__, _described(attributes, others, seen)
    if isinstance(value, np.ndarray):
        return value.dtype.descr, value.shape, value.tobytes()
    if isinstance(value, dict):
        return sorted((repr(key), _described(item, names, seen)) for key, item in value.items())
    if isinstance(value, tuple | list):
        return getattr(value, "_fields", ()), [_described(item, names, seen) for item in value]
    if isinstance(value, set | frozenset):
        return sorted(map(repr, value))
    if dataclasses.is_dataclass(value):
        return type(value).__name__, _described(vars(value), names, seen)
    return repr(value)


def _function(function: FunctionType, seen: list[object]) -> object:
    if function.__module__.startswith("frodolab.simd.") or function in seen:
        return function.__qualname__  # every key already covers all the source of this package
    seen.append(function)
    names = tuple(_names(function.__code__))
    captured = {name: function.__globals__[name] for name in names if name in function.__globals__}
    captured |= inspect.getclosurevars(function).nonlocals
    return _described((function.__code__, function.__defaults__, function.__kwdefaults__, captured), names, seen)


def _names(code: CodeType) -> Iterator[str]:
    """Yield the names of the globals and attributes that the code and its inner functions use."""
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)
