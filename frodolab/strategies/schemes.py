"""Fast multiplication schemes as data."""

from dataclasses import dataclass
from typing import TypeAlias

Table: TypeAlias = tuple[tuple[int, ...], ...]


@dataclass(frozen=True)
class Scheme:
    """Multiplies a × b blocks by b × c blocks with `rank` block products. Blocks are numbered row by row.

    Product r is (sum of u[r][i] · X_i) · (sum of v[r][j] · Y_j), and block k of the result gains w[r][k] times that.
    """

    a: int
    b: int
    c: int
    u: Table
    v: Table
    w: Table

    @property
    def rank(self) -> int:
        return len(self.u)


# M0 to M6 of section 2.2 of the paper.
STRASSEN = Scheme(
    a=2,
    b=2,
    c=2,
    u=((1, 0, 0, 1), (0, 0, 1, 1), (1, 0, 0, 0), (0, 0, 0, 1), (1, 1, 0, 0), (-1, 0, 1, 0), (0, 1, 0, -1)),
    v=((1, 0, 0, 1), (1, 0, 0, 0), (0, 1, 0, -1), (-1, 0, 1, 0), (0, 0, 0, 1), (1, 1, 0, 0), (0, 0, 1, 1)),
    w=((1, 0, 0, 1), (0, 0, 1, -1), (0, 1, 0, 1), (1, 0, 1, 0), (-1, 1, 0, 0), (0, 0, 0, 1), (1, 0, 0, 0)),
)
