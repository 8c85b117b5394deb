"""This module writes two loops that measure a CPU core: how fast it issues instructions, and its clock frequency."""

from frodolab.program.steps import Program
from frodolab.simd.compile.routine import Array, Body, routine
from frodolab.simd.isa import Isa
from frodolab.simd.ops import dependent_additions, no_ops


@routine
def _idle(isa: Isa) -> Body:
    def idle(turns: int) -> None:
        for _ in range(turns):
            no_ops()

    return idle


@routine
def _add(isa: Isa) -> Body:
    def add(result: Array, turns: int) -> None:
        total = 0
        for _ in range(turns):
            total = dependent_additions(total, turns)
        result[0, 0] = total

    return add


def no_op_loop(isa: Isa, turns: int) -> Program:
    """Return a loop of no-ops. Only the core's issue width limits its speed, which halves under SMT contention."""
    program = Program(isa)
    program.call(_idle(), turns)
    return program


def addition_chain(isa: Isa, turns: int) -> Program:
    """Return a loop of dependent additions. Each waits for the one before, and so takes exactly one cycle."""
    program = Program(isa)
    program.call(_add(), program.scratch(1, 1, 8), turns)
    return program
