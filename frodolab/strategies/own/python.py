"""Users' own strategies: a function `kernel(out, x, y)` that does `out += x @ y` modulo 2^16."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from frodolab import interrupts
from frodolab.errors import InputTypeError
from frodolab.program.elementwise import copy
from frodolab.program.memory import Words
from frodolab.program.steps import Callback, Program
from frodolab.program.view import View
from frodolab.strategies.base import KernelStrategy, Strategy
from frodolab.strategies.own import files, pickling


@dataclass(frozen=True, repr=False)
class Custom(KernelStrategy):
    """A function, decorated or not, under the name by which it was found."""

    label: str
    function: Callable[[Words, Words, Words], object] = field(hash=False)
    file: Path | None = None  # if the label is FILE.py:NAME

    def __post_init__(self) -> None:
        if not callable(self.function):
            raise InputTypeError(f"A strategy is a function of (out, x, y), but {self.label} is {self.function!r}.")
        if isinstance(self.function, Custom):  # decorated already
            object.__setattr__(self, "function", self.function.function)

    def __call__(self, out: Words, x: Words, y: Words) -> None:
        # Inputs may be the caller's own arrays. A numba function with a fixed signature cannot take them read-only.
        x, y = x.view(), y.view()
        x.flags.writeable = y.flags.writeable = not getattr(self.function, "_can_compile", True)
        if getattr(self.function, "overloads", None) == {}:  # numba is about to compile it
            with interrupts.deferred():
                self.function(out, x, y)
        else:
            self.function(out, x, y)

    def __reduce__(self) -> tuple[Any, ...]:
        if self.file:
            return Custom, (self.label, pickling.InFile(self.file, self.label.rpartition(":")[2]), self.file)
        return Custom, (self.label, pickling.portable(self.function))

    def __repr__(self) -> str:
        return self.label

    def files(self) -> list[Path]:
        return [self.file, *files.neighbours(self.file)] if self.file else []

    def panel_height(self, rows: int) -> int:
        return 64 if rows <= 16 else 256

    def kernel(self, program: Program, out: View, x: View, y: View) -> None:
        operands = [_contiguous(program, view) for view in (out, x, y)]
        program.call(Callback(self), *operands)
        if operands[0] != out:
            copy(program, out, operands[0])
        program.count_product(x, y.cols)


def _contiguous(program: Program, view: View) -> View:
    if view.stride == 2 * view.cols:
        return view
    packed = program.dense_scratch(view.rows, view.cols)
    copy(program, packed, view)
    return packed


def from_file(file: str, name: str) -> Custom:
    path = Path(file).expanduser().resolve()
    return Custom(f"{file}:{name}", files.load(path, name, file), path)


def own_parts(strategy: Strategy) -> list[Custom]:
    """The user's function in a strategy: itself, or the leaf of its recursion."""
    return [part for part in strategy.parts() if isinstance(part, Custom)]
