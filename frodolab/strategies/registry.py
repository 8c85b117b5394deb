"""Which strategy a name means: a built-in one, or a user's from a decorator, an entry point or a file."""

import functools
import importlib.metadata
import inspect
from collections.abc import Callable
from typing import Any

from frodolab import specs
from frodolab.errors import InputError, InputTypeError
from frodolab.strategies import catalogue
from frodolab.strategies.auto import Auto
from frodolab.strategies.base import Strategy, defaults
from frodolab.strategies.own import python
from frodolab.strategies.own.files import describe

BUILT_IN: dict[str, type[Strategy]] = {Auto.name: Auto, **{kind.name: kind for kind in catalogue.KINDS}}
_BUILT_IN_OPTIONS = {name: catalogue.options_of(kind) for name, kind in BUILT_IN.items()}

# Users cannot take these names. Never add one: any other name may be in use already, and then the user's comes first.
_RESERVED = {"auto", "transpose", "rwcf", "strassen", "tiled", "columns", "fused-strassen", "strassen-winograd"}
_RESERVED |= {"scheme", "winograd", "blas", "numpy"}

_registered: dict[str, python.Custom] = {}
_parsed: dict[str, Strategy] = {}  # the strings whose meaning no file can change


def parse(spec: object) -> Strategy:
    """The strategy that a string describes, or that a function makes."""
    if type(spec) is str and (known := _parsed.get(spec)):
        return known
    if isinstance(spec, Strategy):
        return spec
    if isinstance(spec, Named):
        return spec.strategy
    if callable(spec):
        return python.Custom(getattr(spec, "__name__", "function"), spec)
    if not isinstance(spec, str):
        raise InputTypeError(f"A strategy is a function or a string such as {specs.EXAMPLE!r}, got {spec!r}.")
    built = catalogue.build(specs.parse(spec, kinds()), _maker)
    if not any(part.files() for part in built.parts()):
        _parsed[spec] = built
    return built


def kinds() -> specs.Kinds:
    """The parser's table. A user's strategy hides a built-in one that is spelled alike."""
    own = _own_names()
    hidden = {name.replace("_", "-") for name in own} - _RESERVED
    built_in = {name: options for name, options in _BUILT_IN_OPTIONS.items() if name not in hidden}
    return built_in | {name: {} for name in own}


def _own_names() -> list[str]:
    return [name for name in (*_registered, *_entry_points()) if name not in _RESERVED]


def _maker(name: str) -> Callable[..., Strategy]:
    if name in _registered:
        return lambda: _registered[name]
    if found := specs.IN_FILE.fullmatch(name):
        return functools.partial(python.from_file, found["file"], found["name"])
    if name in _own_names():
        return functools.partial(_from_entry_point, name)
    return BUILT_IN[name]


@functools.cache
def _entry_points() -> dict[str, importlib.metadata.EntryPoint]:
    return {point.name: point for point in importlib.metadata.entry_points(group="frodolab.strategies")}


def _from_entry_point(name: str) -> Strategy:
    try:
        return python.Custom(name, _entry_points()[name].load())
    except Exception as error:
        raise InputError(f"Cannot load the strategy {name}: {describe(error)}") from None


def strategy(function: Callable[..., object] | None = None, *, name: str | None = None) -> Any:
    """Make a strategy of `function(out, x, y)`, which does `out += x @ y` on C-contiguous uint16 arrays of any shape.

    It may be plain numpy or compiled with numba. Strings can then refer to it by `name`, by default the function's.
    """
    if function is None:
        return functools.partial(strategy, name=name)
    label = getattr(function, "__name__", "") if name is None else name
    if not isinstance(label, str) or not label.strip() or not label.isprintable():
        raise InputError(f"A strategy needs a printable name, got {label!r}. Use @frodolab.strategy(name=...).")
    label = label.strip()
    if label.lower().replace("_", "-") in _RESERVED:
        raise InputError(f"{label} is the name of a built-in strategy. Choose another.")
    _registered[label] = python.Custom(label, function)
    _parsed.clear()
    return _registered[label]


def list_strategies() -> list[dict[str, Any]]:
    """The `name`, `options` (with their defaults) and `summary` of each strategy."""

    def entry(name: str, documentation: str | None, **options: Any) -> dict[str, Any]:
        shown = {key: str(value) if isinstance(value, Strategy) else value for key, value in options.items()}
        return {"name": name, "options": shown, "summary": inspect.cleandoc(documentation or "").partition("\n")[0]}

    return [
        *(entry(name, kind.__doc__, **defaults(kind)) for name, kind in BUILT_IN.items()),
        *(entry(name, f"From {point.value}.") for name, point in _entry_points().items() if name not in _registered),
        *(entry(name, own.function.__doc__) for name, own in _registered.items()),
    ]


class Named(str):
    """A strategy's string that still knows the object, which two functions of one name would not."""

    strategy: Strategy


def named(spec: object) -> Named:
    strategy = parse(spec)
    name = Named(strategy)
    name.strategy = strategy
    return name
