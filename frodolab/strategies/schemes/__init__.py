"""This package represents fast matrix multiplication schemes, such as Strassen's, as data, and proves them exact."""

import itertools
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

Table: TypeAlias = tuple[tuple[int, ...], ...]


@dataclass(frozen=True)
class Scheme:
    """A Scheme multiplies a matrix of a × b blocks by one of b × c blocks, using `rank` products of blocks.

    Blocks are numbered row by row. Product r is (sum of u[r][i] · X_i) · (sum of v[r][j] · Y_j), and w[r][k] times that
    product is added to block k of the result.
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

    def __hash__(self) -> int:
        """Hash the sizes only. Every call of `matmul` hashes its strategy, and the tables would be too slow."""
        return hash((self.a, self.b, self.c, self.rank))

    def holds_modulo(self, q: int) -> bool:
        """Return whether the scheme satisfies Brent's equations modulo q.

        They say that X_i · Y_j reaches block k once if the schoolbook product has that term, and otherwise not at all.
        The scheme is bilinear, so this proves it correct for all matrices.
        """
        u, v, w = ((np.array(table, np.int64) % q).astype(np.float64) for table in (self.u, self.v, self.w))
        columns = np.arange(self.c)
        for block, coefficients in enumerate(u.T):
            i, j = divmod(block, self.b)
            used = np.flatnonzero(coefficients)
            # The sums stay far below 2^53, so BLAS is exact.
            reached = (v[used] * coefficients[used, None] % q).T @ w[used]
            reached[j * self.c + columns, i * self.c + columns] -= 1
            if (reached.astype(np.int64) % q).any():
                return False
        return True


def _only(block: int) -> tuple[int, ...]:
    return tuple(int(each == block) for each in range(4))


_QUARTERS = list(itertools.product(range(2), repeat=3))

# These are the products M0 to M6 in section 2.2 of Bos et al., 2021 ("The Matrix Reloaded").
STRASSEN = Scheme(
    a=2,
    b=2,
    c=2,
    u=((1, 0, 0, 1), (0, 0, 1, 1), (1, 0, 0, 0), (0, 0, 0, 1), (1, 1, 0, 0), (-1, 0, 1, 0), (0, 1, 0, -1)),
    v=((1, 0, 0, 1), (1, 0, 0, 0), (0, 1, 0, -1), (-1, 0, 1, 0), (0, 0, 0, 1), (1, 1, 0, 0), (0, 0, 1, 1)),
    w=((1, 0, 0, 1), (0, 0, 1, -1), (0, 1, 0, 1), (1, 0, 1, 0), (-1, 1, 0, 0), (0, 0, 0, 1), (1, 0, 0, 0)),
)

# This scheme multiplies the same quarters with all eight products.
SCHOOLBOOK = Scheme(
    a=2,
    b=2,
    c=2,
    u=tuple(_only(2 * i + j) for i, _, j in _QUARTERS),
    v=tuple(_only(2 * j + k) for _, k, j in _QUARTERS),
    w=tuple(_only(2 * i + k) for i, k, _ in _QUARTERS),
)
