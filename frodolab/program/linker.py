"""Make a program runnable in this process. Addresses first appear here.

Routines that follow one another become one chain of records, in the form that `simd/compiler.py` describes. So a run
without callbacks is one foreign call, which allocates nothing and releases the GIL.
"""

import ctypes
import functools
import itertools
import operator
import struct
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from frodolab.program.memory import SMALL, Workspace, pool
from frodolab.program.steps import CONSTANTS, SCRATCH, Argument, Callback, Program, Step
from frodolab.program.view import View
from frodolab.simd.compiler import Signature
from frodolab.simd.isa import Isa, require_runnable
from frodolab.simd.loader import entry_point
from frodolab.simd.routine import Routine

Slots: TypeAlias = Mapping[str, int]  # the place of each slot's address in the bases of a run
Runner: TypeAlias = Callable[[bytes], None]  # takes those bases

_ENTRY_POINT = ctypes.CFUNCTYPE(None)  # bytes pass as pointers, and sooner than if their types are declared


class _Chain(NamedTuple):
    """The records of routines that follow one another. Where each begins, an index stands for its entry point."""

    records: NDArray[np.int32 | np.int64]
    starts: NDArray[np.int64]


class Assembled(NamedTuple):
    """A program in the form in which it runs, but still without an address. It loads much faster than it links."""

    isa: Isa
    operands: list[str]
    constants: bytes
    scratch_bytes: int
    routines: list[tuple[Routine, Signature]]
    parts: list[_Chain | Step]  # a step is a callback

    @property
    def calls_back(self) -> bool:
        return any(isinstance(part, Step) for part in self.parts)


class Executable:
    """A linked program. It never changes, so threads can share it."""

    def __init__(self, program: Assembled) -> None:
        """Compile or load the routines that this process does not have yet."""
        require_runnable(program.isa)
        entry_points = np.array([entry_point(routine, program.isa, kinds) for routine, kinds in program.routines])
        slots = _slots(program.operands)
        self._runners = [
            _chained(part, entry_points) if isinstance(part, _Chain) else functools.partial(_call_back, part, slots)
            for part in program.parts
        ]
        self._scratch_bytes = program.scratch_bytes
        self._constants = Workspace(len(program.constants))
        self._constants.bytes[:] = np.frombuffer(program.constants, np.uint8)
        self._in_order = _getter(program.operands)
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
    return Executable(assemble(program))


def assemble(program: Program) -> Assembled:
    slots = _slots(program.operands)
    routines: dict[tuple[Routine, Signature], int] = {}
    parts: list[_Chain | Step] = []
    for compiled, steps in itertools.groupby(program.steps, lambda step: isinstance(step.action, Routine)):
        if not compiled:
            parts += steps
            continue
        records: list[int] = []
        starts = []
        for step in steps:
            assert isinstance(step.action, Routine)
            starts.append(len(records))
            records.append(routines.setdefault((step.action, step.signature), len(routines)))
            records.extend(_words(step.arguments, slots))
        parts.append(_Chain(_compact([*records, 0]), np.array(starts)))
    operands, constants = list(program.operands), bytes(program.constants)
    return Assembled(program.isa, operands, constants, program.cost.scratch_bytes, list(routines), parts)


def _compact(numbers: list[int]) -> NDArray[np.int32 | np.int64]:
    """A benchmark holds thousands of programs."""
    wide = np.array(numbers, np.int64)
    narrow = wide.astype(np.int32)
    return narrow if np.array_equal(narrow, wide) else wide


def _slots(operands: Iterable[str]) -> Slots:
    return {name: index for index, name in enumerate([CONSTANTS, SCRATCH, *operands])}


def _chained(chain: _Chain, entry_points: NDArray[np.int64]) -> Runner:
    records = chain.records.astype(np.int64)
    records[chain.starts] = entry_points[records[chain.starts]]
    return functools.partial(_ENTRY_POINT(int(records[0])), records.tobytes())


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
