"""Programs: named operands, constants, and a straight list of steps.

Recursion, blocking and ragged edges are worked out once, in plain Python, while a program is written. The result is
data. It holds no address, so it can be pickled, profiled, or linked in another process.
"""

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol, TypeAlias

from numpy.typing import NDArray

from frodolab.errors import UnsupportedError
from frodolab.program.libraries import Library
from frodolab.program.view import LINE, View, round_up
from frodolab.simd.compile.compiler import Dense, Kind, Matrix, Signature
from frodolab.simd.compile.jitted import Jitted
from frodolab.simd.compile.routine import Routine
from frodolab.simd.isa import Isa

CONSTANTS, SCRATCH = "constants", "scratch"  # the slots that a program has beside those of its operands
MOST_STEPS = 300_000
TOO_MANY_STEPS = f"This plan takes more than {MOST_STEPS:,} steps. Use fewer levels of recursion, or larger panels."


@dataclass
class Cost:
    """Operations on matrix entries as the algorithm defines them; padding in a vector is not counted."""

    multiplications: int = 0
    additions: int = 0
    generated: int = 0
    scratch_bytes: int = 0
    byte_multiplications: int = 0  # on the matrix unit: two or three for each multiplication


class Callback(NamedTuple):
    """A Python function in the place of a routine. It gets its matrices as numpy arrays."""

    function: Callable[..., None]


class Foreign(NamedTuple):
    """A C function in the place of a routine. It gets a pointer for each matrix, and then a size_t for each integer."""

    library: Library
    symbol: str


class Tensor(NamedTuple):
    """A C-contiguous array of any type and shape that begins where `view` does, for a user's function."""

    view: View
    dtype: str
    shape: tuple[int, ...]
    writable: bool


class Packing(Protocol):
    """A form of A that is worked out once for a prepared key. Equal packings give the same form."""

    def __call__(self, a: NDArray[Any]) -> NDArray[Any]: ...


Action: TypeAlias = Routine | Jitted | Foreign | Callback
Argument: TypeAlias = View | Tensor | int | list[View] | list[int]


class Step(NamedTuple):
    action: Action
    arguments: tuple[Argument, ...]
    stage: str  # for profiles

    @property
    def signature(self) -> Signature:
        return tuple(map(_kind, self.arguments))


@dataclass(repr=False)
class Program:
    """The public fields are the program. The methods write it."""

    isa: Isa
    operands: dict[str, View] = field(default_factory=dict)
    constants: bytearray = field(default_factory=bytearray)
    steps: list[Step] = field(default_factory=list)
    cost: Cost = field(default_factory=Cost)
    packing: Packing | None = None  # which makes the operand "packed" from A
    review: Callable[[], None] | None = None  # to call before each run, if the choice of these steps is not final

    def __post_init__(self) -> None:
        self._scratch_top = 0
        self._stage = "other"
        self._constant_offsets: dict[bytes, int] = {}

    @property
    def uses_matrix_unit(self) -> bool:
        return self.cost.byte_multiplications > 0

    def operand(self, name: str, rows: int, cols: int, itemsize: int = 2) -> View:
        """A contiguous matrix whose address each run is given under this name."""
        assert name not in (CONSTANTS, SCRATCH, *self.operands)
        self.operands[name] = View(name, 0, rows, cols, cols * itemsize, itemsize)
        return self.operands[name]

    def packed(self, packing: Packing, size: int) -> View:
        """The bytes of a prepared A in that form."""
        self.packing = packing
        return self.operand("packed", 1, size, 1)

    def constant(self, values: NDArray[Any]) -> View:
        """A matrix that the program carries with it, on a cache line. Equal ones are kept once."""
        content = values.tobytes()
        if content not in self._constant_offsets:
            self._constant_offsets[content] = len(self.constants)
            self.constants += content.ljust(round_up(len(content), LINE), b"\0")
        rows, cols = values.shape
        return View(CONSTANTS, self._constant_offsets[content], rows, cols, cols * values.itemsize, values.itemsize)

    def scratch(self, rows: int, cols: int, itemsize: int = 2) -> View:
        """Uninitialised memory with each row on a cache line, valid to the end of the enclosing `scope`."""
        view = View(SCRATCH, self._scratch_top, rows, cols, round_up(cols * itemsize, LINE), itemsize)
        self._scratch_top += rows * view.stride
        self.cost.scratch_bytes = max(self.cost.scratch_bytes, self._scratch_top)
        return view

    def dense_scratch(self, rows: int, cols: int, itemsize: int = 2) -> View:
        return self.scratch(1, rows * cols, itemsize).reshape(rows, cols)

    @contextlib.contextmanager
    def scope(self) -> Iterator[Callable[[], None]]:
        """Scratch memory that is taken inside is free again at the end, and whenever what this gives is called."""
        top = self._scratch_top

        def release() -> None:
            self._scratch_top = top

        yield release
        release()

    @contextlib.contextmanager
    def stage(self, name: str) -> Iterator[None]:
        """Label the steps that are written inside."""
        outer, self._stage = self._stage, name
        yield
        self._stage = outer

    def call(self, action: Action, *arguments: Argument) -> None:
        """Append a step."""
        if len(self.steps) >= MOST_STEPS:
            raise UnsupportedError(TOO_MANY_STEPS)
        self.steps.append(Step(action, arguments, self._stage))

    def panels(self, length: int, step: int) -> Iterator[slice]:
        """Like `spans`, for a loop that writes the same steps for each. The first shows if they are too many."""
        before = len(self.steps)
        for start in range(0, length, step):
            yield slice(start, min(start + step, length))
            if start == 0 and before + (len(self.steps) - before) * (length // step) > MOST_STEPS:
                raise UnsupportedError(TOO_MANY_STEPS)

    def count_product(self, x: View, cols: int) -> None:
        """Charge the schoolbook cost of multiplying x by a matrix with `cols` columns."""
        self.cost.multiplications += x.size * cols
        self.cost.additions += x.size * cols


def _kind(argument: Argument) -> Kind:
    if isinstance(argument, list):
        return tuple(map(_kind, argument))
    if isinstance(argument, Tensor):
        return Dense(argument.dtype, len(argument.shape), argument.writable)
    if isinstance(argument, View):
        return Matrix(argument.itemsize, argument.stride if argument.constant_stride else None)
    return None
