"""Make a program runnable in this process. Addresses first appear here.

Routines that follow one another become one chain of records, in the form that `simd/compiler.py` describes. So a run
without callbacks is one foreign call, which allocates nothing and releases the GIL.
"""

import ctypes
import functools
import itertools
import operator
import struct
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from frodolab.program.memory import SMALL, Workspace, pool
from frodolab.program.steps import CONSTANTS, SCRATCH, Argument, Callback, Program, Step
from frodolab.program.view import View
from frodolab.simd.isa import Isa, require_runnable
from frodolab.simd.loader import entry_point
from frodolab.simd.routine import Routine

Slots: TypeAlias = Mapping[str, int]  # the place of each slot's address in the bases of a run
Runner: TypeAlias = Callable[[bytes], None]  # takes those bases

_ENTRY_POINT = ctypes.CFUNCTYPE(None)  # bytes pass as pointers, and sooner than if their types are declared


class Executable:
    """A linked program. It never changes, so threads can share it."""

    def __init__(self, program: Program, runners: list[Runner]) -> None:
        self._runners = runners
        self._scratch_bytes = program.cost.scratch_bytes
        self._constants = Workspace(len(program.constants))
        self._constants.bytes[:] = np.frombuffer(program.constants, np.uint8)
        self._in_order = _getter(list(program.operands))
        self._pack = struct.Struct(f"{len(program.operands)}Q").pack

    def run(self, **addresses: int) -> None:
        """Run on the operands at these addresses. Nothing is checked: the caller vouches for their shapes."""
        try:
            workspace = pool.pop()
        except IndexError:
            workspace = Workspace(self._scratch_bytes)
        if workspace.size < self._scratch_bytes:
            workspace = Workspace(self._scratch_bytes)
        bases = self._constants.base + workspace.base + self._pack(*self._in_order(addresses))
        for runner in self._runners:
            runner(bases)
        if workspace.size <= SMALL:
            pool.append(workspace)


def _getter(names: list[str]) -> Callable[[Mapping[str, int]], Sequence[int]]:
    """`itemgetter` is the faster, but gives a sequence only for several names."""
    return operator.itemgetter(*names) if len(names) > 1 else lambda addresses: [addresses[name] for name in names]


def link(program: Program) -> Executable:
    """Compile or load the routines that this process does not have yet, and chain them."""
    require_runnable(program.isa)
    slots = {name: index for index, name in enumerate([CONSTANTS, SCRATCH, *program.operands])}
    runners: list[Runner] = []
    for compiled, steps in itertools.groupby(program.steps, lambda step: isinstance(step.action, Routine)):
        if compiled:
            runners.append(_chain(list(steps), program.isa, slots))
        else:
            runners += [functools.partial(_call_back, step, slots) for step in steps]
    return Executable(program, runners)


def _chain(steps: list[Step], isa: Isa, slots: Slots) -> Runner:
    records: list[int] = []
    for step in steps:
        assert isinstance(step.action, Routine)
        records.append(entry_point(step.action, isa, step.signature))
        records.extend(_words(step.arguments, slots))
    return functools.partial(_ENTRY_POINT(records[0]), struct.pack(f"{len(records) + 1}q", *records, 0))


def _words(arguments: Sequence[Argument], slots: Slots) -> Iterator[int]:
    for argument in arguments:
        if isinstance(argument, View):
            yield from (slots[argument.slot], argument.offset, argument.rows, argument.cols, argument.stride)
        elif isinstance(argument, list):
            yield from _words(argument, slots)
        else:
            yield argument


def _call_back(step: Step, slots: Slots, bases: bytes) -> None:
    assert isinstance(step.action, Callback)
    addresses = memoryview(bases).cast("Q")
    values = [_array(item, addresses[slots[item.slot]]) if isinstance(item, View) else item for item in step.arguments]
    step.action.function(*values)


def _array(view: View, base: int) -> NDArray[Any]:
    extent = (view.rows - 1) * view.stride + view.cols * view.itemsize
    buffer: Any = (ctypes.c_char * extent).from_address(base + view.offset)
    return np.ndarray((view.rows, view.cols), f"u{view.itemsize}", buffer, 0, (view.stride, view.itemsize))
