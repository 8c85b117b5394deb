"""Strategies by name, and the strings that describe them. A string is parsed, never evaluated."""

import ast
import dataclasses
import inspect
from typing import Any

from frodolab.errors import InputError, InputTypeError, choice, unknown
from frodolab.strategies.auto import Auto
from frodolab.strategies.base import Strategy
from frodolab.strategies.columns import Columns
from frodolab.strategies.plain import Numpy
from frodolab.strategies.rwcf import Rwcf
from frodolab.strategies.strassen import Strassen
from frodolab.strategies.tiled import Tiled
from frodolab.strategies.transpose import Transpose

BUILT_IN: dict[str, type[Strategy]] = {
    kind.name: kind for kind in (Auto, Transpose, Rwcf, Strassen, Tiled, Columns, Numpy)
}
_EXAMPLE = "strassen(levels=2, leaf=rwcf(panel=4))"


def list_strategies() -> list[dict[str, Any]]:
    """The `name`, `options` (with their defaults) and `summary` of each strategy."""
    return [
        {
            "name": name,
            "options": {
                field.name: str(field.default) if isinstance(field.default, Strategy) else field.default
                for field in dataclasses.fields(kind)
            },
            "summary": inspect.cleandoc(kind.__doc__ or "").splitlines()[0],
        }
        for name, kind in BUILT_IN.items()
    ]


def parse(spec: str | Strategy) -> Strategy:
    if isinstance(spec, Strategy):
        return spec
    if not isinstance(spec, str):
        raise InputTypeError(f"A strategy is a string such as {_EXAMPLE!r}, got {spec!r}.")
    try:
        return _build(ast.parse(spec.strip(), mode="eval").body)
    except (SyntaxError, RecursionError, MemoryError):
        raise InputError(f"Cannot read the strategy {spec[:200]!r}. Write it like {_EXAMPLE}.") from None


def _build(node: ast.expr) -> Strategy:
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        return parse(node.value)
    call = node if isinstance(node, ast.Call) else ast.Call(node, [], [])
    if not isinstance(call.func, ast.Name | ast.Constant | ast.BinOp):
        raise SyntaxError
    kind = BUILT_IN[choice("strategy", ast.unparse(call.func).replace(" ", ""), BUILT_IN)]
    fields = {field.name: field for field in dataclasses.fields(kind)}
    if len(call.args) > len(fields):
        raise InputError(f"{kind.name} takes {len(fields)} options, got {len(call.args)}.")
    options: dict[str, Any] = {}
    for name, value in [*zip(fields, call.args, strict=False), *((word.arg, word.value) for word in call.keywords)]:
        if name is None or name not in fields:
            raise unknown(f"{kind.name} option", name, fields)
        if name in options:
            raise InputError(f"{kind.name} got the option {name} twice.")
        options[name] = _build(value) if isinstance(fields[name].default, Strategy) else _literal(value)
    return kind(**options)


def _literal(node: ast.expr) -> object:
    try:
        return ast.literal_eval(node)
    except (ValueError, TypeError):
        return ast.unparse(node)  # the option's own check then says what it expects
