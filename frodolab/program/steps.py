"""Programs: straight lists of calls to compiled routines.

Recursion, blocking and ragged edges are worked out once, in plain Python, while a program is written. Running it is
one foreign call that allocates nothing and holds no lock.
"""

import contextlib
import ctypes
import functools
import itertools
import struct
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from frodolab.errors import UnsupportedError
from frodolab.program import memory
from frodolab.program.view import View, round_up
from frodolab.simd.compiler import Kind, Matrix, Signature
from frodolab.simd.isa import Isa
from frodolab.simd.routine import Routine, address

Argument: TypeAlias = View | int | list[View] | list[int]
_Runner: TypeAlias = Callable[[bytes], None]

_ABSOLUTE, _SCRATCH, _FIRST_OPERAND = range(3)
_MAX_STEPS = 300_000
_ENTRY_POINT = ctypes.CFUNCTYPE(None, ctypes.c_char_p, ctypes.c_char_p)


@dataclass
class Cost:
    """Operations on matrix entries as the algorithm defines them; padding in a vector is not counted."""

    multiplications: int = 0
    additions: int = 0
    generated: int = 0
    scratch_bytes: int = 0


class Step(NamedTuple):
    action: Routine | Callable[..., None]
    arguments: tuple[Argument, ...]
    stage: str  # for profiles

    @property
    def signature(self) -> Signature:
        return tuple(map(_kind, self.arguments))


class Program:
    def __init__(self, isa: Isa) -> None:
        self.isa = isa
        self.cost = Cost()
        self.steps: list[Step] = []
        self._slots = _FIRST_OPERAND
        self._top = 0
        self._stage = "other"
        self._constants: list[NDArray[np.uint8]] = []

    def operand(self, rows: int, cols: int, itemsize: int = 2) -> View:
        """A contiguous matrix whose address `run` is given, in the order of these calls."""
        self._slots += 1
        return View(self._slots - 1, 0, rows, cols, cols * itemsize, itemsize)

    def constant(self, values: NDArray[Any]) -> View:
        kept = memory.aligned_bytes(values.nbytes)
        kept[:] = np.frombuffer(values.tobytes(), np.uint8)
        self._constants.append(kept)
        rows, cols = values.shape
        return View(_ABSOLUTE, memory.address(kept), rows, cols, cols * values.itemsize, values.itemsize)

    def scratch(self, rows: int, cols: int, itemsize: int = 2) -> View:
        """Uninitialised memory with each row on a cache line, valid to the end of the enclosing `scope`."""
        view = View(_SCRATCH, self._top, rows, cols, round_up(cols * itemsize, memory.LINE), itemsize)
        self._top += rows * view.stride
        self.cost.scratch_bytes = max(self.cost.scratch_bytes, self._top)
        return view

    def dense_scratch(self, rows: int, cols: int, itemsize: int = 2) -> View:
        return self.scratch(1, rows * cols, itemsize).reshape(rows, cols)

    @contextlib.contextmanager
    def scope(self) -> Iterator[None]:
        top = self._top
        yield
        self._top = top

    @contextlib.contextmanager
    def stage(self, name: str) -> Iterator[None]:
        """Label the steps that are written inside."""
        outer, self._stage = self._stage, name
        yield
        self._stage = outer

    def call(self, action: Routine | Callable[..., None], *arguments: Argument) -> None:
        """Append a step. A Python function in place of a routine gets its matrices as numpy arrays."""
        if len(self.steps) == _MAX_STEPS:
            raise UnsupportedError(f"This plan takes more than {_MAX_STEPS:,} steps. Use fewer levels of recursion.")
        self.steps.append(Step(action, arguments, self._stage))

    def count_product(self, x: View, cols: int) -> None:
        """Charge the schoolbook cost of multiplying x by a matrix with `cols` columns."""
        self.cost.multiplications += x.size * cols
        self.cost.additions += x.size * cols

    def link(self) -> "Executable":
        """Compile whatever is not compiled yet."""
        runners: list[_Runner] = []
        for compiled, steps in itertools.groupby(self.steps, lambda step: isinstance(step.action, Routine)):
            if compiled:
                runners.append(self._chain(list(steps)))
            else:
                runners.extend(functools.partial(_interpret, step) for step in steps)
        return Executable(runners, struct.Struct(f"{self._slots}Q").pack, self.cost.scratch_bytes, self._constants)

    def _chain(self, steps: list[Step]) -> _Runner:
        words: list[int] = []
        for step in steps:
            assert isinstance(step.action, Routine)
            words.append(address(step.action, self.isa, step.signature))
            _encode(step.arguments, words)
        return functools.partial(_ENTRY_POINT(words[0]), struct.pack(f"{len(words) + 1}q", *words, 0))


@dataclass(frozen=True, slots=True)
class Executable:
    """A linked program. It never changes, so threads can share it."""

    _runners: list[_Runner]
    _pack: Callable[..., bytes]
    _scratch_bytes: int
    _constants: object  # kept alive for the steps that point into them

    def run(self, *operands: int) -> None:
        """Run on the operands at these addresses. Nothing is checked: the caller vouches for their shapes."""
        workspace = memory.borrow(self._scratch_bytes)
        bases = self._pack(0, workspace.address, *operands)
        for runner in self._runners:
            runner(bases)
        memory.give_back(workspace)


def _kind(argument: Argument) -> Kind:
    if isinstance(argument, list):
        return tuple(map(_kind, argument))
    if isinstance(argument, View):
        return Matrix(argument.itemsize, argument.stride if argument.constant_stride else None)
    return None


def _encode(arguments: Sequence[Argument], words: list[int]) -> None:
    for argument in arguments:
        if isinstance(argument, View):
            words += argument[:5]
        elif isinstance(argument, list):
            _encode(argument, words)
        else:
            words.append(argument)


def _interpret(step: Step, bases: bytes) -> None:
    addresses = memoryview(bases).cast("Q")
    assert not isinstance(step.action, Routine)
    step.action(*(_array(item, addresses[item.slot]) if isinstance(item, View) else item for item in step.arguments))


def _array(view: View, base: int) -> NDArray[Any]:
    extent = (view.rows - 1) * view.stride + view.cols * view.itemsize
    buffer: Any = (ctypes.c_char * extent).from_address(base + view.offset)
    return np.ndarray((view.rows, view.cols), f"u{view.itemsize}", buffer, 0, (view.stride, view.itemsize))
