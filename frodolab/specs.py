"""The strings that describe strategies, such as `strassen(levels=2, leaf=tiled)`. They are parsed, never evaluated.

This is the grammar alone. Which strategies exist comes as a table, so a saved run can be read without loading any.
"""

import ast
import itertools
import re
from collections.abc import Mapping
from typing import NamedTuple, TypeAlias

from frodolab.errors import InputError, choice, unknown

__all__: list[str] = []

# For each name, its options in order, with their defaults. An option that takes a strategy has a Spec as its default.
Kinds: TypeAlias = Mapping[str, Mapping[str, object]]

EXAMPLE = "strassen(levels=2, leaf=rwcf(panel=4))"
MOST_DEPTH = 100  # all that works on a strategy recurses once for each level, within Python's limit
IN_FILE = re.compile(r"(?P<file>.+\.py):(?P<name>\w+)")
_NOT_PYTHON = re.compile(r"""(?P<text>"[^"]*"|'[^']*')|(?P<file>[^\s(),='"]+\.py:\w+)|(?<=[a-zA-Z])-(?=[a-zA-Z])""")


class Spec(NamedTuple):
    name: str  # one of the kinds, or FILE.py:NAME
    options: Mapping[str, object] = {}  # all that it has: numbers, text and other Specs


def parse(text: str, kinds: Kinds) -> Spec:
    """Where a name could mean two kinds, it is the earlier one."""
    text = text.strip()
    if _depth(text) > MOST_DEPTH:
        raise InputError(f"A strategy may be nested {MOST_DEPTH} deep, and {text[:40]!r}… is nested deeper.")
    if text in kinds:
        return _bound(text, ast.Call(ast.Name(text), [], []), kinds)
    if IN_FILE.fullmatch(text):
        return Spec(text)
    try:
        return _from_node(ast.parse(_NOT_PYTHON.sub(_as_python, text), mode="eval").body, kinds)
    except (SyntaxError, RecursionError, MemoryError):
        raise InputError(f"Cannot read the strategy {text[:200]!r}. Write it like {EXAMPLE}.") from None


def _depth(text: str) -> int:
    return max(itertools.accumulate((letter in "([{") - (letter in ")]}") for letter in text), default=0)


def _as_python(found: re.Match[str]) -> str:
    """Quote FILE.py:NAME, and join a hyphenated name."""
    return found["text"] or (repr(found["file"]) if found["file"] else "_")


def _from_node(node: ast.expr, kinds: Kinds) -> Spec:
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        return parse(node.value, kinds)
    call = node if isinstance(node, ast.Call) else ast.Call(node, [], [])
    if not isinstance(call.func, ast.Name | ast.Constant):
        raise SyntaxError
    return _bound(_kind_named(ast.unparse(call.func), kinds), call, kinds)


def _kind_named(word: str, kinds: Kinds) -> str:
    """With `_` for `-`; and in any letter case, unless one kind has just this."""
    alike = [name for name in kinds if name.replace("-", "_").lower() == word.lower()]
    same_case = [name for name in alike if name.replace("-", "_") == word]
    return (same_case or alike)[0] if alike else choice("strategy", word, kinds)


def _bound(name: str, call: ast.Call, kinds: Kinds) -> Spec:
    """Give each option its value from the call, or else its default."""
    defaults = kinds[name]
    if len(call.args) > len(defaults):
        raise InputError(f"{name} takes {len(defaults) or 'no'} options, got {len(call.args)}.")
    given: dict[str, object] = {}
    for option, node in [*zip(defaults, call.args, strict=False), *((word.arg, word.value) for word in call.keywords)]:
        if option is None or option not in defaults:
            raise unknown(f"{name} option", option, defaults)
        if option in given:
            raise InputError(f"{name} got the option {option} twice.")
        given[option] = _from_node(node, kinds) if isinstance(defaults[option], Spec) else _literal(node)
    return Spec(name, {**defaults, **given})


def _literal(node: ast.expr) -> object:
    try:
        return ast.literal_eval(node)
    except (ValueError, TypeError):
        raise InputError(f"An option is a number or text in quotes, got {ast.unparse(node)}.") from None
