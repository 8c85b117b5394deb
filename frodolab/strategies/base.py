"""What a strategy is."""

import dataclasses
import json
import re
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import ClassVar

from frodolab.matrix.source import Source
from frodolab.program.elementwise import copy
from frodolab.program.steps import Program
from frodolab.program.view import View
from frodolab.simd.isa import Isa

_caches: list[Callable[[], None]] = []
on_change = _caches.append  # takes the function that empties a cache of plans


def changed() -> None:
    """A name now means another strategy, or `auto` chooses anew."""
    for clear in _caches:
        clear()


@dataclasses.dataclass(frozen=True, repr=False)
class Strategy(ABC):
    """A way to compute both products modulo 2^16. A subclass's fields are its options.

    The methods do not multiply: they write the steps that will into a program. No dimension is zero. A strategy
    that cannot serve a problem raises `UnsupportedError`, and never hands it to another.
    """

    name: ClassVar[str]

    @abstractmethod
    def add_sa(self, program: Program, out: View, s: View, a: Source) -> None:
        """out += S'A"""

    @abstractmethod
    def add_as(self, program: Program, out: View, a: Source, s: View) -> None:
        """out += AS"""

    def write_sa(self, program: Program, out: View, s: View, a: Source, e: View) -> None:
        """out = S'A + E'. A strategy that can read E' as it goes saves this pass over the result."""
        copy(program, out, e)
        self.add_sa(program, out, s, a)

    def chosen(self, isa: Isa, product: str, rows: int, a: Source) -> "Strategy":
        """Who does the work of "sa" or "as" for `rows` rows of S' or columns of S. Only `auto` names another."""
        return self

    def __repr__(self) -> str:
        """The string that `parse` turns back into this strategy. Options at their defaults are left out."""
        fields = sorted(dataclasses.fields(self), key=lambda field: field.kw_only is True)
        values = ((field, getattr(self, field.name)) for field in fields if field.init)
        options = ", ".join(f"{field.name}={_argument(value)}" for field, value in values if value != field.default)
        return f"{self.name}({options})" if options else self.name


def _argument(value: object) -> str:
    """Text is quoted, and so is a user's name for a strategy if it would not survive inside a call."""
    label = getattr(value, "label", None)
    if isinstance(value, str) or (label and not re.fullmatch(r"\w+|[^\s(),='\"]+\.py:\w+", label)):
        return json.dumps(label or value, ensure_ascii=False)
    return repr(value)


class KernelStrategy(Strategy):
    """A strategy that needs only a kernel for matrices in memory. A generated A reaches it in panels of rows."""

    @abstractmethod
    def kernel(self, program: Program, out: View, x: View, y: View) -> None:
        """out += x @ y"""

    def panel_height(self, rows: int) -> int:
        """How many rows of A to generate at a time, for `rows` rows of S' (or columns of S)."""
        return 64

    def add_sa(self, program: Program, out: View, s: View, a: Source) -> None:
        for rows, panel in a.row_panels(program, self.panel_height(s.rows)):
            with program.scope():
                self.kernel(program, out, s.part(cols=rows), panel)

    def add_as(self, program: Program, out: View, a: Source, s: View) -> None:
        for rows, panel in a.row_panels(program, self.panel_height(s.cols)):
            with program.scope():
                self.kernel(program, out.part(rows), panel, s)
