"""This module measures the time of each stage of a program with the CPU's time-stamp counter.

The counter's ticks are not core cycles, so only the stages' shares of the total are meaningful.
"""

import dataclasses

import numpy as np

from frodolab.program.linker import link
from frodolab.program.memory import address
from frodolab.program.steps import Program
from frodolab.simd.compile.routine import Array, Body, routine
from frodolab.simd.isa import Isa
from frodolab.simd.ops import time_stamp

_BETWEEN_RUNS = ""  # the stage before the first step and after the last


@routine
def _switch(isa: Isa) -> Body:
    def switch(ticks: Array, ending: int, starting: int) -> None:
        now = time_stamp()
        ticks[0, ending] += now
        ticks[0, starting] -= now

    return switch


def _timed(original: Program, stages: list[str]) -> Program:
    """Return a copy of the program with a step at each change of stage, which updates the operand "ticks"."""
    program = dataclasses.replace(original, operands=dict(original.operands), steps=[])
    ticks, current = program.operand("ticks", 1, len(stages), 8), _BETWEEN_RUNS
    for step in original.steps:
        if step.stage != current:
            program.call(_switch(), ticks, stages.index(current), stages.index(step.stage))
            current = step.stage
        program.steps.append(step)
    program.call(_switch(), ticks, stages.index(current), stages.index(_BETWEEN_RUNS))
    return program


class Profile:
    """A Profile runs like the linked program, and adds up the ticks of each stage. It is not thread-safe."""

    def __init__(self, program: Program) -> None:
        self._stages = [_BETWEEN_RUNS, *dict.fromkeys(step.stage for step in program.steps)]
        self._ticks = np.zeros(len(self._stages), np.uint64)
        self._executable = link(_timed(program, self._stages))
        self.packing = program.packing

    def run(self, **addresses: int) -> None:
        self._executable.run(ticks=address(self._ticks), **addresses)

    def take(self) -> dict[str, int]:
        """Return the ticks of each stage since the previous call, and reset them."""
        ticks = dict(zip(self._stages, self._ticks.tolist(), strict=True))
        del ticks[_BETWEEN_RUNS]
        self._ticks[:] = 0
        return ticks
