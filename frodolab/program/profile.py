"""Where a program's time goes, by the CPU's time-stamp counter. Its ticks are not core cycles, so only shares count."""

import copy

import numpy as np
from numba import types

from frodolab.program.memory import address
from frodolab.program.steps import Program
from frodolab.program.view import View
from frodolab.simd.isa import Isa
from frodolab.simd.ops import Defined
from frodolab.simd.routine import Array, Body, routine
from frodolab.simd.tile import I64, operation


@operation
def _now() -> Defined:
    return types.uint64, lambda e: e.intrinsic("llvm.readcyclecounter", I64)


@routine
def _switch(isa: Isa) -> Body:
    def switch(ticks: Array, ending: int, starting: int) -> None:
        now = _now()
        ticks[0, ending] += now
        ticks[0, starting] -= now

    return switch


class Profile:
    """`program` is a copy that adds up the ticks of each stage whenever it runs. It is for one thread."""

    def __init__(self, original: Program) -> None:
        self._stages = ["", *dict.fromkeys(step.stage for step in original.steps)]  # the first is between runs
        self._ticks = np.zeros(len(self._stages), np.uint64)
        ticks = View(0, address(self._ticks), 1, len(self._stages), self._ticks.nbytes, 8)
        self.program = copy.copy(original)
        self.program.steps, current = [], 0
        for step in original.steps:
            if (stage := self._stages.index(step.stage)) != current:
                self.program.call(_switch(), ticks, current, stage)
                current = stage
            self.program.steps.append(step)
        self.program.call(_switch(), ticks, current, 0)

    def take(self) -> dict[str, int]:
        """The ticks of each stage since the last time."""
        ticks = dict(zip(self._stages[1:], self._ticks[1:].tolist(), strict=True))
        self._ticks[:] = 0
        return ticks
