"""Users' own strategies: a function `kernel(out, x, y)` that does `out += x @ y` modulo 2^16."""

import functools
import hashlib
import importlib.machinery
import sys
import traceback
import types
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn

from frodolab.errors import InputError, InputTypeError, unknown
from frodolab.program.elementwise import copy
from frodolab.program.memory import Words
from frodolab.program.steps import Program
from frodolab.program.view import View
from frodolab.strategies.base import KernelStrategy, Strategy


@dataclass(frozen=True, repr=False)
class Custom(KernelStrategy):
    label: str
    function: Callable[[Words, Words, Words], object]

    def __post_init__(self) -> None:
        if not callable(self.function):
            raise InputTypeError(f"A strategy is a function of (out, x, y), but {self.label} is {self.function!r}.")

    def __call__(self, out: Words, x: Words, y: Words) -> None:
        # Inputs may be the caller's own arrays. A numba function with a fixed signature cannot take them read-only.
        x, y = x.view(), y.view()
        x.flags.writeable = y.flags.writeable = not getattr(self.function, "_can_compile", True)
        self.function(out, x, y)

    def __repr__(self) -> str:
        return self.label

    def panel_height(self, rows: int) -> int:
        return 64 if rows <= 16 else 256

    def kernel(self, program: Program, out: View, x: View, y: View) -> None:
        operands = [_contiguous(program, view) for view in (out, x, y)]
        program.call(self, *operands)
        if operands[0] != out:
            copy(program, out, operands[0])
        program.count_product(x, y.cols)


def _contiguous(program: Program, view: View) -> View:
    if view.stride == 2 * view.cols:
        return view
    packed = program.dense_scratch(view.rows, view.cols)
    copy(program, packed, view)
    return packed


def adopted(label: str, value: Any) -> Strategy:
    """A function, decorated or not, under the name by which it was found."""
    return Custom(label, value.function if isinstance(value, Custom) else value)


def describe(error: BaseException) -> str:
    """An error in a user's code, with the last line that is theirs."""
    home = str(Path(__file__).parents[2])
    frames = traceback.extract_tb(error.__traceback__)
    theirs = [f for f in frames if not f.filename.startswith((home, "<frozen")) and "-packages" not in f.filename]
    where = f" ({Path(theirs[-1].filename).name}, line {theirs[-1].lineno})" if theirs else ""
    return f"{type(error).__name__}: {str(error).strip()[:1500]}{where}"


class _Uncached(importlib.machinery.SourceFileLoader):
    def path_stats(self, path: str) -> NoReturn:
        """Without these there is no bytecode cache, which would miss an edit within the same second."""
        raise OSError


@functools.cache
def _module(path: Path, source: bytes) -> types.ModuleType:
    """Run the file, once for each content. While it runs, it can import its neighbours."""
    module = types.ModuleType(f"_frodolab_strategy_{hashlib.sha256(bytes(path)).hexdigest()[:12]}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    sys.path.insert(0, str(path.parent))
    try:
        _Uncached(module.__name__, str(path)).exec_module(module)
    except (Exception, SystemExit) as error:
        raise InputError(f"Cannot load {path.name}: {describe(error)}") from None
    finally:
        sys.path.remove(str(path.parent))
    return module


def from_file(file: str, name: str) -> Strategy:
    path = Path(file).expanduser().resolve()
    try:
        found = vars(_module(path, path.read_bytes()))
    except OSError as error:
        raise InputError(f"Cannot read {file}: {error.strerror}.") from None
    if name not in found:
        raise unknown(
            f"function in {file}", name, [key for key, item in found.items() if callable(item) and key[0] != "_"]
        )
    return adopted(f"{file}:{name}", found[name])


def own_parts(strategy: Strategy) -> list[Custom]:
    """The user's function in a strategy: itself, or the leaf of its recursion."""
    while hasattr(strategy, "leaf"):
        strategy = strategy.leaf
    return [strategy] if isinstance(strategy, Custom) else []
