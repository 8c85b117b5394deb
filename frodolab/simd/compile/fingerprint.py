"""All that goes into a function when numba compiles it, in a form that is the same in every process.

numba freezes the globals and the enclosed variables of a function, and those of each function that it calls, wherever
they were defined. So the compile cache's key follows them, and does not guess from the names of files.
"""

import dataclasses
import hashlib
import inspect
from collections.abc import Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np


def fingerprint(value: object) -> str:
    return hashlib.sha256(repr(_described(value, (), [])).encode()).hexdigest()


def _described(value: Any, names: tuple[str, ...], seen: list[object]) -> object:
    """`names` are those that the code at hand uses, and so the attributes that it can read from a module or a class.

    A kind of object that is not known here stands as its repr. If that has an address in it, it only misses the cache.
    """
    value = getattr(value, "py_func", value)  # under @njit
    if isinstance(value, FunctionType):
        return _function(value, seen)
    if isinstance(value, CodeType):
        return value.co_code, value.co_argcount, value.co_names, _described(value.co_consts, (), seen)
    if isinstance(value, ModuleType | type):
        attributes = {name: vars(value)[name] for name in names if name in vars(value)}
        others = tuple(name for name in names if name not in attributes)  # which ends a circle of modules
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
        return function.__qualname__  # this package is in every key as a whole
    seen.append(function)
    names = tuple(_names(function.__code__))
    captured = {name: function.__globals__[name] for name in names if name in function.__globals__}
    captured |= inspect.getclosurevars(function).nonlocals
    return _described((function.__code__, function.__defaults__, function.__kwdefaults__, captured), names, seen)


def _names(code: CodeType) -> Iterator[str]:
    """The globals and attributes that the code and its inner functions name."""
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)
