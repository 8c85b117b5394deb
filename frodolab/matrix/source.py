"""This module defines the interface through which a strategy reads A, and its simplest form: a matrix in memory."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar, TypeAlias

from frodolab.program.elementwise import reduce, transpose
from frodolab.program.steps import Program
from frodolab.program.view import View

GENERATE = "generate A"  # the stage of a profile
Panels: TypeAlias = Iterator[tuple[slice, View]]  # a range of rows or columns, and a view valid until the next panel


class Source(ABC):
    """A Source delivers A in panels, which are groups of whole rows or whole columns.

    Iterating over the panels writes the steps that produce each one, so a strategy's own steps are placed between them.
    """

    name: ClassVar[str]
    by_columns: ClassVar[bool] = False  # whether its natural order is column by column
    gives_columns: ClassVar[bool] = True  # whether it supports `column_panels` and `transposed_panels`

    @property
    @abstractmethod
    def shape(self) -> tuple[int, int]: ...

    @abstractmethod
    def row_panels(self, program: Program, height: int) -> Panels:
        """Yield panels of `height` whole rows, top to bottom. A source may deliver more if that is cheaper."""

    def dense_row_panels(self, program: Program, height: int) -> Panels:
        """Yield panels as `row_panels` does, with no gaps between the rows if the source can do that at no cost."""
        return self.row_panels(program, height)

    @abstractmethod
    def column_panels(self, program: Program) -> Panels:
        """Yield panels of eight whole columns, left to right."""

    def transposed_panels(self, program: Program, height: int) -> Panels:
        """Yield panels of whole columns, each as a row. A source may deliver eight at a time, whatever the `height`."""
        room = program.scratch(8, self.shape[0])
        for cols, panel in self.column_panels(program):
            transpose(program, room.part(slice(panel.cols)), panel)
            yield cols, room.part(slice(panel.cols))

    @abstractmethod
    def lines(self, program: Program) -> Panels:
        """Yield the rows of A, or its transposed columns if `by_columns` is set, using the least memory.

        A generator delivers them one at a time, and precomputes no tables.
        """


@dataclass(frozen=True)
class Stored(Source):
    """A Stored is a source whose matrix is already in memory."""

    name = "stored"
    view: View
    prepared: bool = False  # whether it is a prepared key's whole A, which `Program.packed` offers in other layouts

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
    """A Generated is a source whose n × n matrix is expanded from a 16-byte seed."""

    seed: View
    n: int
    q: int = 2**16  # the entries' modulus; the default skips the reduction, for a product that is reduced modulo A's q

    @property
    def shape(self) -> tuple[int, int]:
        return self.n, self.n

    def _finish(self, program: Program, panel: View) -> View:
        """Write the step that reduces a panel modulo q, count its entries as generated, and return it."""
        reduce(program, panel, self.q)
        program.cost.generated += panel.size
        return panel
