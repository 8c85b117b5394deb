"""From a cell's contenders to entries for the timer. Each is compiled and checked first: a wrong one is never timed."""

import functools
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from frodolab.batch.kem import KEM
from frodolab.bench.kem_calls import checked_operation
from frodolab.bench.operands import Operands
from frodolab.bench.progress import Progress
from frodolab.bench.timer import Entry, Field
from frodolab.errors import CheckError, InputError
from frodolab.matrix.public import PublicMatrix
from frodolab.params import LEN_SEED_A, NBAR, SIZES
from frodolab.program import memory
from frodolab.program.linker import Assembled, Executable, assemble
from frodolab.program.memory import Words, address
from frodolab.program.steps import Program
from frodolab.race import Call
from frodolab.results.cells import ECB, Cell, Contender, Place
from frodolab.simd.isa import resolve
from frodolab.strategies.base import Strategy
from frodolab.strategies.own.files import describe
from frodolab.strategies.plans import write_product
from frodolab.strategies.problem import Problem
from frodolab.strategies.registry import BUILT_IN, parse
from frodolab.strategies.with_ecb import WithEcb
from frodolab.terms import OPERATIONS, PRODUCTS, SOURCES


class _Product(NamedTuple):
    assembled: Assembled
    stored: bool

    @property
    def scratch_bytes(self) -> int:
        return self.assembled.scratch_bytes

    def call(self, operands: Operands) -> Call:
        call = functools.partial(Executable(self.assembled).run, **operands.addresses(self.stored))
        if self.assembled.calls_back:  # to a function that numba may still have to compile
            call()
        return call


def exact_product(x: NDArray[np.uint16], y: NDArray[np.uint16]) -> Words:
    """x @ y modulo 2^16 through float64, which is exact while the inner dimension is at most 2^21."""
    return (x.astype(np.float64) @ y.astype(np.float64)).astype(np.int64).astype(np.uint16)


def problem_at(place: Place, operation: str) -> Problem:
    """The product, or for a whole operation its product with A."""
    isa, rows, n = resolve(place.isa), NBAR * place.batch, place.n
    if operation in ("as", "keygen"):
        return Problem(isa, "as", place.source, n, n, rows)
    return Problem(isa, "sa", place.source, rows, n, n)


def _strategy(who: Contender) -> Strategy:
    if who.generation != ECB:
        return parse(who.strategy)
    # The paper's routines are ours, whatever a user has registered under their names.
    return WithEcb(BUILT_IN[who.strategy]() if who.strategy in BUILT_IN else parse(who.strategy))


def program_for(place: Place, who: Contender) -> Program:
    return write_product(problem_at(place, who.operation), _strategy(who))


def _set_name(source: str, n: int, ephemeral: bool = False) -> str:
    """A stored A is a prepared AES key."""
    prefix = "Round1-" if source == "cshake" else "e" if ephemeral else ""
    return f"{prefix}FrodoKEM-{n}-{source.replace('stored', 'aes')}"


def _kem(cell: Cell, who: Contender) -> KEM:
    """A sweep has the salted sets, which may serve any batch. The paper measured the ephemeral ones."""
    if cell.n not in SIZES:
        raise InputError(f"Whole operations need n = {', '.join(map(str, SIZES))}, got {cell.n}.")
    if (who.operation, cell.source) == ("keygen", "stored"):
        raise InputError("KeyGen makes a new A, so it cannot use a stored one. Choose the source aes or shake.")
    return KEM(_set_name(cell.source, cell.n, ephemeral=cell.experiment != "sweep"), _strategy(who), isa=cell.isa)


def validate(cells: Sequence[Cell], given: Mapping[str, Entry]) -> None:
    """Raise whatever would stop a cell from being measured. The largest batch of each kind speaks for the others."""
    by_batch = sorted(cells, key=lambda cell: cell.batch)
    for cell in reversed({(each.source, each.isa, each.n, each.contenders): each for each in by_batch}.values()):
        if cell.source not in SOURCES or any(who.operation not in PRODUCTS | OPERATIONS for who in cell.contenders):
            raise InputError(f"Cannot measure {cell}: its source or one of its operations is unknown.")
        needed = 10 * cell.n**2 + 32 * NBAR * cell.batch * cell.n
        memory.require(needed, f"Measuring n = {cell.n} at batch {cell.batch}")
        for who in cell.contenders:
            if who.operation in OPERATIONS:
                _kem(cell, who)
            if who.strategy not in given:
                _strategy(who).accept(problem_at(cell.place, who.operation))


class Example:
    """Operands for one place, and the right results."""

    def __init__(self, place: Place) -> None:
        self._place, rng = place, np.random.default_rng([place.n, place.batch])
        a = PublicMatrix(_set_name(place.source, 976), rng.bytes(LEN_SEED_A), n=place.n)
        self._stored = np.asarray(a)
        self._a = self._stored if place.source == "stored" else a._seed
        self._s, self._e, self._out = (memory.aligned_words(NBAR * place.batch, place.n) for _ in range(3))
        self._s[:], self._e[:] = rng.integers(0, 2**16, (2, *self._s.shape), np.uint16)
        self._expected: dict[str, Words] = {}

    @property
    def addresses(self) -> dict[str, int]:
        return {"out": address(self._out), "s": address(self._s), "a": address(self._a), "e": address(self._e)}

    def checked(self, who: Contender) -> Entry:
        assembled = assemble(program_for(self._place, who))
        executable = Executable(assembled)
        self._out[:] = 0
        try:
            executable.run(**self.addresses)
        except Exception as error:  # in a user's function
            message = f"{who.strategy} raised {describe(error)} ({self._place}), so it was not timed."
            raise CheckError(message) from error
        if who.operation not in self._expected:
            s, a = self._s, self._stored
            x, y = (s, a) if who.operation == "sa" else (a, s.reshape(self._place.n, -1))
            self._expected[who.operation] = exact_product(x, y).reshape(s.shape) + self._e
        if not np.array_equal(self._out, self._expected[who.operation]):
            raise CheckError(f"{who.strategy} gave a wrong result ({self._place}), so it was not timed.")
        return _Product(assembled, self._place.source == "stored")


def checked_field(cells: Sequence[Cell], progress: Progress, given: Mapping[str, Entry] | None = None) -> Field:
    """An entry for each contender at each place. Those that are `given`, by name, have been checked already."""
    field: dict[Place, dict[Contender, Entry]] = {}
    example_at = functools.lru_cache(maxsize=1)(Example)
    with progress.task("Compiling and checking", len(cells)) as advance:
        for cell in sorted(cells, key=lambda cell: cell.place):
            entries = field.setdefault(cell.place, {})
            for who in (who for who in cell.contenders if who not in entries):
                if given and who.strategy in given:
                    entries[who] = given[who.strategy]
                elif who.operation in OPERATIONS:
                    kem, prepared = _kem(cell, who), cell.source == "stored"
                    entries[who] = checked_operation(kem, who.operation, cell.batch, prepared=prepared)
                else:
                    entries[who] = example_at(cell.place).checked(who)
            advance(1)
    return field
