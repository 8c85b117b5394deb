"""A problem, and the plan by which a strategy solves it."""

import functools
from typing import NamedTuple

import numpy as np

from frodolab.matrix.public import GENERATORS
from frodolab.matrix.source import Source, Stored
from frodolab.params import LEN_SEED_A
from frodolab.program import memory
from frodolab.program.elementwise import copy, reduce
from frodolab.program.steps import Executable, Program
from frodolab.simd.isa import Isa
from frodolab.strategies.base import Strategy
from frodolab.terms import PRODUCTS, SOURCES


class Problem(NamedTuple):
    """(m × k) @ (k × n), plus a matrix if `add`, modulo q. A is on the right in "sa" and on the left in "as"."""

    product: str
    source: str
    m: int
    k: int
    n: int
    add: bool = True
    q: int = 2**16
    a_q: int = 2**16  # the modulus of a generated A


class Plan:
    """What would run, and its cost. Print it, or read its attributes.

    `strategy` is the one that does the work, also where "auto" was asked for. `multiplications`, `additions` and
    `generated` count matrix entries, without the padding in vectors. `scratch_bytes` is the size of the workspace.
    """

    def __init__(self, problem: Problem, strategy: Strategy, isa: Isa) -> None:
        self._problem, self._program = problem, Program(isa)
        self.strategy = self._write(strategy)
        self.isa = isa.name
        cost = self._program.cost
        self.multiplications, self.additions = cost.multiplications, cost.additions
        self.generated, self.scratch_bytes = cost.generated, cost.scratch_bytes

    def _write(self, strategy: Strategy) -> Strategy:
        """The program's operands are the result, S, A or its seed, and the addend."""
        program, (product, _, m, k, n, add, q, _) = self._program, self._problem
        memory.require(2 * m * n, f"A result of {m:,} × {n:,}")
        out = program.operand(m, n)
        s = program.operand(m, k) if product == "sa" else program.operand(k, n)
        a = self._source((k, n) if product == "sa" else (m, k))
        e = program.operand(m, n)
        if not add:
            e = program.constant(np.zeros((1, n), np.uint16)).repeat(m)
        strategy = strategy.chosen(program.isa, product, m if product == "sa" else n, a)
        if m and k and n and product == "sa":
            strategy.write_sa(program, out, s, a, e)
        else:
            copy(program, out, e)
            if m and k and n:
                strategy.add_as(program, out, a, s)
        reduce(program, out, q)
        memory.require(2 * m * n + program.cost.scratch_bytes, f"{strategy} on {m:,} × {k:,} × {n:,}")
        return strategy

    def _source(self, shape: tuple[int, int]) -> Source:
        problem = self._problem
        if problem.source == "stored":
            return Stored(self._program.operand(*shape))
        seed = self._program.operand(1, LEN_SEED_A, 1)
        return GENERATORS[problem.source](seed, problem.k, problem.a_q if problem.q > problem.a_q else 2**16)

    @functools.cached_property
    def _executable(self) -> Executable:
        return self._program.link()

    def __repr__(self) -> str:
        p = self._problem
        return (
            f"{self.strategy} on {self.isa}: {PRODUCTS[p.product]}{' + E' if p.add else ''}, "
            f"({p.m} × {p.k}) @ ({p.k} × {p.n}) modulo {p.q}, {SOURCES[p.source]}\n"
            f"  multiplications      {self.multiplications:>15,}\n"
            f"  additions            {self.additions:>15,}\n"
            f"  elements generated   {self.generated:>15,}\n"
            f"  scratch bytes        {self.scratch_bytes:>15,}"
        )
