"""This module self-tests AMX before `auto` or `tune` may select it.

The operating system must allow this process to use the matrix unit, and `amx` must give the same results as `tiled`.
"""

import functools
import warnings

import numpy as np

from frodolab.errors import UnsupportedError
from frodolab.program import memory
from frodolab.program.linker import link
from frodolab.simd.isa import Isa
from frodolab.strategies.amx import Amx
from frodolab.strategies.base import Strategy
from frodolab.strategies.plans import write_product
from frodolab.strategies.problem import LARGEST_SAMPLE, Problem
from frodolab.strategies.tiled import Tiled


def passes(strategy: Strategy, isa: Isa) -> bool:
    """Return whether the strategy may be selected automatically: it does not use AMX, or AMX passes its self-test."""
    return not strategy.uses_matrix_unit or _unit_matches_tiled(isa)


@functools.cache
def _unit_matches_tiled(isa: Isa) -> bool:
    """Return whether `amx` runs here and agrees with `tiled`.

    The test problems reach all of the kernel's machine code: both heights of a panel, each plane, and ragged edges.
    """
    problems = [
        Problem(isa, "sa", "stored", 42, 200, 70),
        Problem(isa, "sa", "stored", 42, 200, 70, small_s=True),
        Problem(isa, "sa", "stored", 8, 200, 70),
        Problem(isa, "as", "stored", 42, 200, 70, small_s=True),
    ]
    try:
        if all(np.array_equal(_result(each, Amx()), _result(each, Tiled())) for each in problems):
            return True
    except UnsupportedError:
        return False
    warnings.warn("On this CPU amx gives other results than tiled, so auto and tune go on without it.", stacklevel=1)
    return False


def _result(problem: Problem, strategy: Strategy) -> memory.Words:
    rng, out = np.random.default_rng(0), np.zeros((problem.m, problem.n), np.uint16)
    a, e = (rng.integers(0, 2**16, shape, np.uint16) for shape in (problem.a_shape, out.shape))
    largest = LARGEST_SAMPLE if problem.small_s else 2**15 - 1
    s = rng.integers(-largest, largest, problem.s_shape, np.int16, endpoint=True)
    operands = {"out": out, "s": s, "a": a, "e": e}
    link(write_product(problem, strategy)).run(**{name: memory.address(array) for name, array in operands.items()})
    return out
