"""Fast multiplication schemes as data, and the proof that one is exact."""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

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

    def holds_modulo(self, q: int) -> bool:
        """Brent's equations: X_i · Y_j reaches block k once if the schoolbook product has that term, else not at all.

        The scheme is bilinear, so this proves it for all matrices.
        """
        u, v, w = (np.array(table, np.int64) % q for table in (self.u, self.v, self.w))
        reached = np.stack([(v * column[:, None] % q).T @ w for column in u.T])
        identities = (np.eye(size, dtype=np.int64) for size in (self.a, self.b, self.c))
        schoolbook = np.einsum("ix,jy,kz->ijykxz", *identities).reshape(reached.shape)
        return not ((reached - schoolbook) % q).any()


# M0 to M6 of section 2.2 of the paper.
STRASSEN = Scheme(
    a=2,
    b=2,
    c=2,
    u=((1, 0, 0, 1), (0, 0, 1, 1), (1, 0, 0, 0), (0, 0, 0, 1), (1, 1, 0, 0), (-1, 0, 1, 0), (0, 1, 0, -1)),
    v=((1, 0, 0, 1), (1, 0, 0, 0), (0, 1, 0, -1), (-1, 0, 1, 0), (0, 0, 0, 1), (1, 1, 0, 0), (0, 0, 1, 1)),
    w=((1, 0, 0, 1), (0, 0, 1, -1), (0, 1, 0, 1), (1, 0, 1, 0), (-1, 1, 0, 0), (0, 0, 0, 1), (1, 0, 0, 0)),
)
