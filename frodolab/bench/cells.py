"""Check the contenders of a cell, and time them."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from frodolab.batch.kem import KEM
from frodolab.bench.kem_calls import checked_call
from frodolab.errors import CheckError, InputError
from frodolab.matrix.public import PublicMatrix
from frodolab.params import LEN_SEED_A, NBAR, SIZES
from frodolab.program import memory
from frodolab.program.limits import multiply_limit
from frodolab.program.linker import link
from frodolab.program.memory import Words, address
from frodolab.program.steps import Program
from frodolab.race import race
from frodolab.results.cells import Cell, Contender, Row
from frodolab.simd.isa import resolve
from frodolab.strategies.own.files import describe
from frodolab.strategies.plans import write_product
from frodolab.strategies.problem import Problem
from frodolab.strategies.registry import parse
from frodolab.terms import OPERATIONS, PRODUCTS, SOURCES

_LIMIT_WORK = 20_000_000  # multiply-adds in the loop that every round times to find the core's limit


def exact_product(x: NDArray[np.uint16], y: NDArray[np.uint16]) -> Words:
    """x @ y modulo 2^16 through float64, which is exact while the inner dimension is at most 2^21."""
    return (x.astype(np.float64) @ y.astype(np.float64)).astype(np.int64).astype(np.uint16)


def problem_in(cell: Cell, operation: str) -> Problem:
    """The cell's product, or for a whole operation its product with A."""
    isa, rows, n = resolve(cell.isa), NBAR * cell.batch, cell.n
    if operation in ("as", "keygen"):
        return Problem(isa, "as", cell.source, n, n, rows)
    return Problem(isa, "sa", cell.source, rows, n, n)


def _program(cell: Cell, contender: Contender) -> Program:
    return write_product(problem_in(cell, contender.operation), parse(contender.strategy))


def _set_name(cell: Cell, n: int) -> str:
    """The paper measured eFrodoKEM, but large batches belong to the salted sets. A stored A is a prepared AES key."""
    prefix = "Round1-" if cell.source == "cshake" else "e" if cell.experiment == "table2" else ""
    return f"{prefix}FrodoKEM-{n}-{cell.source.replace('stored', 'aes')}"


def _kem(cell: Cell, contender: Contender) -> KEM:
    if cell.n not in SIZES:
        raise InputError(f"Whole operations need n = {', '.join(map(str, SIZES))}, got {cell.n}.")
    if (contender.operation, cell.source) == ("keygen", "stored"):
        raise InputError("KeyGen makes a new A, so it cannot use a stored one. Choose the source aes or shake.")
    return KEM(_set_name(cell, cell.n), contender.strategy, isa=cell.isa)


def validate(cell: Cell) -> None:
    """Raise whatever would stop this cell from being measured."""
    known = {*PRODUCTS, *OPERATIONS}
    if cell.source not in SOURCES or any(contender.operation not in known for contender in cell.contenders):
        raise InputError(f"Cannot measure {cell}: its source or one of its operations is unknown.")
    memory.require(10 * cell.n**2 + 32 * NBAR * cell.batch * cell.n, f"Measuring n = {cell.n} at batch {cell.batch}")
    for contender in cell.contenders:
        if contender.operation in OPERATIONS:
            _kem(cell, contender)
        _program(cell, contender)


def _checked_products(cell: Cell, programs: dict[Contender, Program]) -> dict[Contender, Callable[[], object]]:
    rng = np.random.default_rng([cell.n, cell.batch])
    a = PublicMatrix(_set_name(cell, 976), rng.bytes(LEN_SEED_A), n=cell.n)
    stored = np.asarray(a)
    s, e, out = (memory.aligned_words(NBAR * cell.batch, cell.n) for _ in range(3))
    s[:], e[:] = rng.integers(0, 2**16, (2, *s.shape), np.uint16)

    @functools.cache
    def expected(product: str) -> Words:
        x, y = (s, stored) if product == "sa" else (stored, s.reshape(cell.n, -1))
        return exact_product(x, y).reshape(e.shape) + e

    operands = {"out": out, "s": s, "a": stored if cell.source == "stored" else a._seed, "e": e}
    calls: dict[Contender, Callable[[], object]] = {}
    for contender, program in programs.items():
        call = functools.partial(link(program).run, **{name: address(array) for name, array in operands.items()})
        call.operands = operands  # type: ignore[attr-defined]  # they must outlive their addresses
        out[:] = 0
        try:
            call()
        except Exception as error:  # in a user's function
            raise CheckError(f"{contender.strategy} raised {describe(error)} ({cell}), so it was not timed.") from error
        if not np.array_equal(out, expected(contender.operation)):
            raise CheckError(f"{contender.strategy} gave a wrong result ({cell}), so it was not timed.")
        calls[contender] = call
    return calls


def measure(cell: Cell) -> list[Row]:
    """One row for each sample. Compiling, planning and allocating are done before the clock starts."""
    programs = {who: _program(cell, who) for who in cell.contenders if who.operation not in OPERATIONS}
    calls: dict[Any, Callable[[], object]] = {**_checked_products(cell, programs)} if programs else {}
    for who in cell.contenders:
        if who not in programs:
            calls[who] = checked_call(_kem(cell, who), who.operation, cell.batch, prepared=cell.source == "stored")
    samples = race(calls | {None: _limit_loop(cell.isa)}, cell.rounds)
    limits = {s.round: _LIMIT_WORK * s.calls * 1000 // s.nanoseconds for s in samples if s.name is None}
    place = {name: getattr(cell, name) for name in ("experiment", "source", "isa", "n", "batch")}
    return [
        place
        | {"operation": s.name.operation, "strategy": str(s.name.strategy)}
        | {"round": s.round, "calls": s.calls, "nanoseconds": s.nanoseconds}
        | {"scratch_bytes": programs[s.name].cost.scratch_bytes if s.name in programs else 0}
        | {"limit": limits[s.round] if s.name in programs else 0}
        for s in samples
        if s.name is not None
    ]


@functools.cache
def _limit_loop(isa: str) -> Callable[[], None]:
    return multiply_limit(_LIMIT_WORK, isa)
