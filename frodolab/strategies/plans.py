"""From a problem and a strategy to a program."""

import numpy as np

from frodolab.program import memory
from frodolab.program.elementwise import copy, reduce
from frodolab.program.steps import Program
from frodolab.strategies.base import Strategy
from frodolab.strategies.problem import Problem
from frodolab.terms import PRODUCTS, SOURCES


def write_product(problem: Problem, strategy: Strategy, *, reduced: bool = True) -> Program:
    """The program for out = (x @ y + e) modulo q. Its operands are "out", "s", "a" and, if `problem.add`, "e".

    Unless it is `reduced`, the bits above q are left as they come.
    """
    m, k, n = problem.m, problem.k, problem.n
    memory.require(2 * m * n, f"A result of {m:,} × {n:,}")
    program = Program(problem.isa)
    program.review = strategy.review(problem)
    out, s, a = problem.declare(program)
    e = program.operand("e", m, n) if problem.add else program.constant(np.zeros((1, n), np.uint16)).repeat(m)
    if problem.is_empty:
        copy(program, out, e)
    elif problem.product == "sa":
        strategy.accept(problem).write_sa(program, out, s, a, e)
    else:
        copy(program, out, e)
        strategy.accept(problem).add_as(program, out, a, s)
    if reduced:
        reduce(program, out, problem.q)
    memory.require(2 * m * n + program.cost.scratch_bytes, f"{strategy} on {m:,} × {k:,} × {n:,}")
    return program


class Plan:
    """What would run, and its cost. Print it, or read its attributes.

    `strategy` is the one that does the work, also where "auto" was asked for, and `reason` says why.
    `multiplications`, `additions` and `generated` count matrix entries, without the padding in vectors.
    `scratch_bytes` is the size of the workspace.
    """

    def __init__(self, problem: Problem, strategy: Strategy) -> None:
        self._problem = problem
        self.strategy, self.isa = strategy.chosen(problem), problem.isa.name
        self.reason = strategy.reason(problem)
        cost = write_product(problem, self.strategy).cost
        self.multiplications, self.additions = cost.multiplications, cost.additions
        self.generated, self.scratch_bytes = cost.generated, cost.scratch_bytes

    def __repr__(self) -> str:
        p = self._problem
        return (
            f"{self.strategy} on {self.isa}: {PRODUCTS[p.product]}{' + E' if p.add else ''}, "
            f"({p.m} × {p.k}) @ ({p.k} × {p.n}) modulo {p.q}, {SOURCES[p.source]}\n"
            f"  multiplications      {self.multiplications:>15,}\n"
            f"  additions            {self.additions:>15,}\n"
            f"  elements generated   {self.generated:>15,}\n"
            f"  scratch bytes        {self.scratch_bytes:>15,}\n"
            f"  chosen because {self.reason}"
        )
