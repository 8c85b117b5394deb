"""The one request that a strategy is asked about."""

from typing import NamedTuple

from frodolab.matrix.public import GENERATORS
from frodolab.matrix.source import Generated, Source, Stored
from frodolab.params import LEN_SEED_A
from frodolab.program.steps import Program
from frodolab.program.view import View
from frodolab.simd.isa import Isa

LARGEST_SAMPLE = 12  # in any published set


class Operands(NamedTuple):
    out: View
    s: View
    a: Source


class Problem(NamedTuple):
    """(m × k) @ (k × n), plus a matrix if `add`, modulo q. A is on the right in "sa" and on the left in "as"."""

    isa: Isa
    product: str
    source: str  # of A: "stored", or a generator
    m: int
    k: int
    n: int
    add: bool = True
    q: int = 2**16
    a_q: int = 2**16  # the modulus of a generated A
    small_s: bool = False  # no entry of S is beyond ±LARGEST_SAMPLE
    prepared: bool = False  # A is that of a prepared key, and so serves many products

    @property
    def rows(self) -> int:
        """Those of S', or the columns of S: eight for each operation of a batch."""
        return self.m if self.product == "sa" else self.n

    @property
    def a_shape(self) -> tuple[int, int]:
        return (self.k, self.n) if self.product == "sa" else (self.m, self.k)

    @property
    def s_shape(self) -> tuple[int, int]:
        return (self.m, self.k) if self.product == "sa" else (self.k, self.n)

    @property
    def is_empty(self) -> bool:
        return 0 in (self.m, self.k, self.n)

    @property
    def reduces_a(self) -> bool:
        """Whether generated entries must be reduced. A product that is itself reduced modulo A's q can skip that."""
        return self.q > self.a_q

    @property
    def a_gives_columns(self) -> bool:
        return self.source == Stored.name or GENERATORS[self.source].gives_columns

    def declare(self, program: Program) -> Operands:
        """Give the program the operands "out", "s" and "a". A generated A is given as its seed."""
        out, s = program.operand("out", self.m, self.n), program.operand("s", *self.s_shape)
        if self.source == Stored.name:
            return Operands(out, s, Stored(program.operand("a", *self.a_shape), self.prepared))
        seed = program.operand("a", 1, LEN_SEED_A, 1)
        return Operands(out, s, GENERATORS[self.source](seed, self.k, self.a_q if self.reduces_a else 2**16))


def problem_of(isa: Isa, product: str, out: View, a: Source) -> Problem:
    """The problem that these operands pose, with nothing known about S."""
    k = a.shape[0] if product == "sa" else a.shape[1]
    return Problem(isa, product, a.name, out.rows, k, out.cols, a_q=a.q if isinstance(a, Generated) else 2**16)
