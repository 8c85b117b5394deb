"""The interface through which a strategy reaches A, and its simplest form: a matrix in memory."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar, TypeAlias

from frodolab.program.elementwise import reduce, transpose
from frodolab.program.steps import Program
from frodolab.program.view import View

GENERATE = "generate A"  # the stage of a profile
Panels: TypeAlias = Iterator[tuple[slice, View]]  # which rows or columns, and where they are until the next panel


class Source(ABC):
    """Iterating over panels writes the steps that produce each one, so a strategy's own steps land in between."""

    name: ClassVar[str]
    by_columns: ClassVar[bool] = False  # its own order is column after column
    gives_columns: ClassVar[bool] = True  # it has `column_panels` and `transposed_panels`

    @property
    @abstractmethod
    def shape(self) -> tuple[int, int]: ...

    @abstractmethod
    def row_panels(self, program: Program, height: int) -> Panels:
        """Whole rows, top to bottom. A source may deliver more than `height` at a time where that costs less."""

    def dense_row_panels(self, program: Program, height: int) -> Panels:
        """The same, with no gaps between the rows if the source can do that at no cost."""
        return self.row_panels(program, height)

    @abstractmethod
    def column_panels(self, program: Program) -> Panels:
        """Whole columns, eight at a time."""

    def transposed_panels(self, program: Program, height: int) -> Panels:
        """Whole columns, each as a row of the panel. A source may deliver eight at a time whatever the `height`."""
        room = program.scratch(8, self.shape[0])
        for cols, panel in self.column_panels(program):
            transpose(program, room.part(slice(panel.cols)), panel)
            yield cols, room.part(slice(panel.cols))

    @abstractmethod
    def lines(self, program: Program) -> Panels:
        """Rows, or if `by_columns` transposed columns, in the least memory: one at a time, and with no tables."""


@dataclass(frozen=True)
class Stored(Source):
    name = "stored"
    view: View
    prepared: bool = False  # it is all of a prepared key's A, which `Program.packed` has in other forms

    @property
    def shape(self) -> tuple[int, int]:
        return self.view.rows, self.view.cols

    def row_panels(self, program: Program, height: int) -> Panels:
        yield slice(0, self.view.rows), self.view

    def column_panels(self, program: Program) -> Panels:
        for cols in program.panels(self.view.cols, 8):
            yield cols, self.view.part(cols=cols)

    def lines(self, program: Program) -> Panels:
        return self.row_panels(program, 1)


@dataclass(frozen=True)
class Generated(Source):
    """An n × n matrix that is expanded from a 16-byte seed."""

    seed: View
    n: int
    q: int = 2**16  # entries are reduced modulo this; a product that is itself reduced modulo A's q needs none

    @property
    def shape(self) -> tuple[int, int]:
        return self.n, self.n

    def _finish(self, program: Program, panel: View) -> View:
        reduce(program, panel, self.q)
        program.cost.generated += panel.size
        return panel
