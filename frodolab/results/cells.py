"""A cell: the contenders that are checked and then timed in the same rounds, on the same operands."""

from typing import NamedTuple, TypeAlias

Row: TypeAlias = dict[str, str | int]  # a sample, by the columns of its file


class Contender(NamedTuple):
    operation: str
    strategy: str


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
    def effort(self) -> int:
        """Roughly in proportion to the time that the cell takes, for estimating the time left."""
        return len(self.contenders) * (self.rounds + 3) * (self.batch * self.n**2 + 8_000_000)

    def __str__(self) -> str:
        return f"{self.experiment}: {self.isa}, {self.source}, n = {self.n}, batch {self.batch}"
