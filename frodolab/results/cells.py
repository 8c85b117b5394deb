"""A cell: the contenders that an experiment compares at one size and batch. They are timed on the same operands."""

from typing import NamedTuple, TypeAlias

Row: TypeAlias = dict[str, str | int]  # a sample, by the columns of its file

ECB = "ecb"


class Contender(NamedTuple):
    operation: str
    strategy: str
    generation: str = ""  # ECB if AES generates A as it did in the paper, whatever the strategy would do itself


class Place(NamedTuple):
    """Cells of several experiments may have the same place. A contender there is then measured once for all."""

    source: str
    isa: str
    n: int
    batch: int

    def __str__(self) -> str:
        return f"{self.isa}, {self.source}, n = {self.n}, batch {self.batch}"


class Cell(NamedTuple):
    experiment: str
    source: str
    isa: str
    n: int
    batch: int
    rounds: int
    contenders: tuple[Contender, ...]

    @property
    def key(self) -> tuple[str, str, str, int, int]:
        return self.experiment, self.source, self.isa, self.n, self.batch

    @property
    def place(self) -> Place:
        return Place(self.source, self.isa, self.n, self.batch)

    def __str__(self) -> str:
        return f"{self.experiment}: {self.place}"
