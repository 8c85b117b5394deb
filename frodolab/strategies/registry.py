"""Strategies by name, and the strings that describe them. A string is parsed, never evaluated."""

import ast
import dataclasses
import functools
import importlib.metadata
import inspect
import re
from collections.abc import Callable
from typing import Any

from frodolab.errors import InputError, InputTypeError, choice, unknown
from frodolab.strategies import base
from frodolab.strategies.auto import Auto
from frodolab.strategies.base import Strategy
from frodolab.strategies.blas import Blas
from frodolab.strategies.columns import Columns
from frodolab.strategies.fused_strassen import FusedStrassen
from frodolab.strategies.inner_product import InnerProduct
from frodolab.strategies.least_memory import LeastMemory
from frodolab.strategies.own import python
from frodolab.strategies.plain import Numpy
from frodolab.strategies.row_by_chunk import RowByChunk
from frodolab.strategies.rwcf import Rwcf
from frodolab.strategies.strassen import SchemeFile, Strassen, StrassenWinograd
from frodolab.strategies.tiled import Tiled
from frodolab.strategies.transpose import Transpose
from frodolab.strategies.winograd import Winograd

_KINDS = (
    Auto,
    Transpose,
    Rwcf,
    Strassen,
    Tiled,
    Columns,
    FusedStrassen,
    StrassenWinograd,
    SchemeFile,
    Winograd,
    Blas,
    Numpy,
    InnerProduct,
    RowByChunk,
    LeastMemory,
)
BUILT_IN: dict[str, type[Strategy]] = {kind.name: kind for kind in _KINDS}
_YIELDING = {"inner-product", "row-by-chunk", "least-memory"}  # users' strategies of these names come first
_EXAMPLE = "strassen(levels=2, leaf=rwcf(panel=4))"
_IN_FILE = re.compile(r"(.+\.py):(\w+)")
_NOT_PYTHON = re.compile(r"""(?P<text>"[^"]*"|'[^']*')|(?P<file>[^\s(),='"]+\.py:\w+)|(?<=[a-zA-Z])-(?=[a-zA-Z])""")

_registered: dict[str, Strategy] = {}


class Named(str):
    """A strategy's string that still knows the object, which two functions of one name would not."""

    strategy: Strategy


def named(spec: object) -> Named:
    strategy = parse(spec)
    name = Named(strategy)
    name.strategy = strategy
    return name


def strategy(function: Callable[..., object] | None = None, *, name: str | None = None) -> Any:
    """Make a strategy of `function(out, x, y)`, which does `out += x @ y` on C-contiguous uint16 arrays of any shape.

    It may be plain numpy or compiled with numba. Strings can then refer to it by `name`, by default the function's.
    """
    if function is None:
        return functools.partial(strategy, name=name)
    label = getattr(function, "__name__", "") if name is None else name
    if not isinstance(label, str) or not label.strip() or not label.isprintable():
        raise InputError(f"A strategy needs a printable name, got {label!r}. Use @frodolab.strategy(name=...).")
    if label.lower().replace("_", "-") in BUILT_IN.keys() - _YIELDING:
        raise InputError(f"{label} is the name of a built-in strategy. Choose another.")
    _registered[label.strip()] = python.adopted(label.strip(), function)
    base.changed()
    return _registered[label.strip()]


@functools.cache
def _entry_points() -> dict[str, importlib.metadata.EntryPoint]:
    return {point.name: point for point in importlib.metadata.entry_points(group="frodolab.strategies")}


def _options(kind: type[Strategy]) -> dict[str, dataclasses.Field[Any]]:
    return {
        field.name: field for field in sorted(dataclasses.fields(kind), key=lambda f: f.kw_only is True) if field.init
    }


def list_strategies() -> list[dict[str, Any]]:
    """The `name`, `options` (with their defaults) and `summary` of each strategy."""

    def entry(name: str, documentation: str | None, **defaults: Any) -> dict[str, Any]:
        options = {key: str(value) if isinstance(value, Strategy) else value for key, value in defaults.items()}
        return {"name": name, "options": options, "summary": inspect.cleandoc(documentation or "").partition("\n")[0]}

    return [
        *(
            entry(name, kind.__doc__, **{k: f.default for k, f in _options(kind).items()})
            for name, kind in BUILT_IN.items()
        ),
        *(entry(name, f"From {point.value}.") for name, point in _entry_points().items() if name not in _registered),
        *(entry(name, own.function.__doc__) for name, own in _registered.items() if isinstance(own, python.Custom)),
    ]


def parse(spec: object) -> Strategy:
    if isinstance(spec, Strategy):
        return spec
    if isinstance(spec, Named):
        return spec.strategy
    if callable(spec):
        return python.adopted(getattr(spec, "__name__", "function"), spec)
    if not isinstance(spec, str):
        raise InputTypeError(f"A strategy is a function or a string such as {_EXAMPLE!r}, got {spec!r}.")
    spec = spec.strip()
    if spec in _registered:
        return _registered[spec]
    if found := _IN_FILE.fullmatch(spec):
        return python.from_file(found[1], found[2])
    if spec in _entry_points() and spec not in BUILT_IN.keys() - _YIELDING:
        try:
            return python.adopted(spec, _entry_points()[spec].load())
        except Exception as error:
            raise InputError(f"Cannot load the strategy {spec}: {python.describe(error)}") from None
    try:
        return _build(ast.parse(_NOT_PYTHON.sub(_as_python, spec), mode="eval").body)
    except (SyntaxError, RecursionError, MemoryError):
        raise InputError(f"Cannot read the strategy {spec[:200]!r}. Write it like {_EXAMPLE}.") from None


def _as_python(found: re.Match[str]) -> str:
    """Quote FILE.py:NAME, and join a hyphenated name."""
    return found["text"] or (repr(found["file"]) if found["file"] else "_")


def parse_built_in(spec: str) -> Strategy:
    """For strings from a data file, which must load nothing and not lead back to `auto`."""
    allowed = {*BUILT_IN, "levels", "leaf", "panel"} - {"auto", "scheme", *_YIELDING}
    if not set(re.findall(r"[^\d\s(),=]+", spec)) <= allowed:
        raise InputError(f"{spec!r} is not a built-in strategy")
    return parse(spec)


def _build(node: ast.expr) -> Strategy:
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        return parse(node.value)
    call = node if isinstance(node, ast.Call) else ast.Call(node, [], [])
    if not isinstance(call.func, ast.Name | ast.Constant):
        raise SyntaxError
    name, others = ast.unparse(call.func), [*_registered, *_entry_points()]
    own = [other for other in others if other.replace("-", "_") == name]
    if own and node is not call and name.lower().replace("_", "-") in _YIELDING:
        return parse(own[0])
    name = name.replace("_", "-") if name.lower().replace("_", "-") in (*BUILT_IN, *others) else name
    name = choice("strategy", name, [*BUILT_IN, *sorted(others, key=lambda other: other != name)])
    if name not in BUILT_IN:
        if call.args or call.keywords:
            raise InputError(f"{name} takes no options.")
        return parse(name)
    fields, options = _options(BUILT_IN[name]), {}
    if len(call.args) > len(fields):
        raise InputError(f"{name} takes {len(fields)} options, got {len(call.args)}.")
    for option, value in [*zip(fields, call.args, strict=False), *((word.arg, word.value) for word in call.keywords)]:
        if option is None or option not in fields:
            raise unknown(f"{name} option", option, fields)
        if option in options:
            raise InputError(f"{name} got the option {option} twice.")
        options[option] = _build(value) if isinstance(fields[option].default, Strategy) else _literal(value)
    return BUILT_IN[name](**options)


def _literal(node: ast.expr) -> object:
    try:
        return ast.literal_eval(node)
    except (ValueError, TypeError):
        raise InputError(f"An option is a number or text in quotes, got {ast.unparse(node)}.") from None
