"""Which of a run's strategies a string means: `rwcf(panel=8)` was recorded as `rwcf`.

A run records the defaults that the options had, so no strategy needs to be loaded, and a default may change.
"""

import contextlib
import re
from collections.abc import Collection, Mapping
from typing import Any

from frodolab import specs
from frodolab.errors import InputError
from frodolab.specs import Kinds, Spec

_RWCF = Spec("rwcf", {"panel": 8})
# For samples that come without defaults. These are the first release's, which recorded none.
_FIRST_DEFAULTS: Kinds = {
    "rwcf": _RWCF.options,
    "tiled": {},
    "strassen": {"levels": 1, "leaf": _RWCF},
    "strassen-winograd": {"levels": 1, "leaf": _RWCF},
    "scheme": {"file": "", "key": None, "levels": 1, "leaf": Spec("tiled")},
}


def to_record(kinds: Kinds) -> dict[str, Any]:
    """The strategies that have options, for JSON."""
    return {name: _encoded(options) for name, options in kinds.items() if options}


def _encoded(options: Mapping[str, object]) -> dict[str, object]:
    return {
        name: {"strategy": value.name, "options": _encoded(value.options)} if isinstance(value, Spec) else value
        for name, value in options.items()
    }


def _decoded(options: Mapping[str, Any]) -> dict[str, object]:
    return {
        name: Spec(value["strategy"], _decoded(value["options"])) if isinstance(value, dict) else value
        for name, value in options.items()
    }


def from_record(record: Mapping[str, Any]) -> Kinds:
    if "defaults" not in record:
        return _FIRST_DEFAULTS
    return {name: _decoded(options) for name, options in record["defaults"].items()}


def recorded_name(text: str, names: Collection[str], record: Mapping[str, Any]) -> str:
    """The one of `names` that means the same as `text`; if there is none, `text` itself."""
    if not isinstance(text, str) or text in names:
        return str(text)
    # Any other word stands for a strategy without options.
    words = re.findall(r"[\w-]+", " ".join([*names, *_FIRST_DEFAULTS]))
    kinds: Kinds = {**{word: {} for word in (*words, *names) if "(" not in word}, **from_record(record)}
    for name in names:
        with contextlib.suppress(InputError):  # a user's name need not follow the grammar
            if specs.parse(name, kinds) == specs.parse(text, kinds):
                return name
    return text
