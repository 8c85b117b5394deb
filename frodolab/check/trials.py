"""One product under hostile conditions: guards around every buffer, a dirty workspace, and watched inputs."""

import dataclasses
import functools
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from frodolab.check.guards import END, START, Guarded
from frodolab.params import ALL_SETS
from frodolab.program import memory
from frodolab.program.linker import Executable, link
from frodolab.program.memory import Words
from frodolab.program.steps import Program
from frodolab.reference import matrices
from frodolab.reference.functions import Functions
from frodolab.simd.isa import Isa
from frodolab.strategies.base import Strategy
from frodolab.strategies.plans import write_product
from frodolab.strategies.problem import LARGEST_SAMPLE, Problem
from frodolab.terms import PRODUCTS, SOURCES

_SEED = bytes(range(16))
_MOST_FOR_THE_REFERENCE = 2**20  # multiplications; numpy does more
# The entries of A and of a wide S, and those of a small S.
FILLS = {"0xFFFF": (0xFFFF, -LARGEST_SAMPLE), "0x8000": (0x8000, LARGEST_SAMPLE), "0x7FFF": (0x7FFF, -1)}


class Pages(NamedTuple):
    """Where a run has pages that fault."""

    edge: str | None
    operand: str | None = None  # if only one has them


class Trial(NamedTuple):
    m: int
    k: int
    n: int
    fill: str = "random"
    product: str = "sa"
    source: str = "stored"
    direct: bool = False  # a user's function adds to the guarded arrays themselves, with no other step
    small_s: bool = False
    pages: tuple[Pages, ...] = (Pages(END), Pages(START))  # a run for each

    def problem(self, isa: Isa, strategy: Strategy) -> Problem:
        shape, prepared = (self.m, self.k, self.n), self.direct and self.source == "stored"
        q = strategy.modulus
        return Problem(isa, self.product, self.source, *shape, q=q, small_s=self.small_s, prepared=prepared)

    @property
    def names(self) -> dict[str, str]:
        """Those of the program's operands, as the user's function knows them."""
        if self.source != "stored":
            return {"out": "out", "s": "s", "a": "the seed", "e": "e"}
        s, a = "xy" if self.product == "sa" else "yx"
        return {"out": "out", "s": s, "a": a, "packed": a, "e": "e"}

    def __str__(self) -> str:
        plain = self.direct and self.source == "stored"
        via = "" if plain else f", as {PRODUCTS[self.product]} with {SOURCES[self.source]}"
        small = " and a small S" if self.small_s else ""
        return f"({self.m} × {self.k}) @ ({self.k} × {self.n}), {self.fill} entries{small}{via}"


@functools.lru_cache(maxsize=4)
def _generated(source: str, n: int) -> Words:
    p = next(p for p in ALL_SETS if (p.generator, p.D) == (source, 16))
    return np.array(Functions(dataclasses.replace(p, n=n)).gen(_SEED), np.uint16)


def _values(trial: Trial, problem: Problem) -> dict[str, NDArray[Any]]:
    """`out` starts as the addend."""
    rng = np.random.default_rng(trial[:3])
    shapes = {"out": (trial.m, trial.n), "s": problem.s_shape, "a": problem.a_shape}
    values = {name: rng.integers(0, 2**16, shape, np.uint16) for name, shape in shapes.items()}
    if trial.small_s:
        values["s"][:] = rng.integers(-LARGEST_SAMPLE, LARGEST_SAMPLE + 1, problem.s_shape)
    if trial.fill in FILLS:
        wide, small = FILLS[trial.fill]
        values["a"][:], values["s"][:] = wide, small % 2**16 if trial.small_s else wide
    if trial.source != "stored":
        values["a"] = _generated(trial.source, trial.k)
    return values


def program_of(strategy: Strategy, isa: Isa, trial: Trial) -> Program:
    problem = trial.problem(isa, strategy)
    if not trial.direct:
        return write_product(problem, strategy)
    program = Program(isa)
    out, s, a = problem.declare(program)
    if trial.product == "sa":
        strategy.add_sa(program, out, s, a)
    else:
        strategy.add_as(program, out, a, s)
    return program


def _run_in_a_dirty_workspace(executable: Executable, scratch_bytes: int, arrays: dict[str, NDArray[Any]]) -> bool:
    """Whether it kept within that."""
    workspace = memory.Workspace(scratch_bytes + 4096)
    workspace.bytes[:] = 0xFF
    memory.pool[:] = [workspace]  # for the run to take
    executable.run(**{name: memory.address(array) for name, array in arrays.items()})
    return bool((workspace.bytes[scratch_bytes:] == 0xFF).all())


def attempt(strategy: Strategy, isa: Isa, trial: Trial) -> str | None:
    """What went wrong, if anything. The strategy's own exceptions pass through, and it may end the process."""
    program, values = program_of(strategy, isa, trial), _values(trial, trial.problem(isa, strategy))
    x, y = (values["s"], values["a"]) if trial.product == "sa" else (values["a"], values["s"])
    by_reference = trial.m * trial.k * trial.n <= _MOST_FOR_THE_REFERENCE
    product = np.array(matrices.multiply(x.tolist(), y.tolist(), 2**16), np.uint16) if by_reference else x @ y
    before = dict(values)
    if trial.source != "stored":
        before["a"] = np.frombuffer(_SEED, np.uint8)
    if program.packing:
        before["packed"] = program.packing(values["a"])
    if not trial.direct:
        before["e"], before["out"] = values["out"], ~values["out"]
    executable = link(program)
    for edge, only in trial.pages:
        guarded = {
            name: Guarded(array, edge if only in (None, name) else None, executable.calls_c)
            for name, array in before.items()
        }
        arrays = {name: each.array for name, each in guarded.items()}
        if not _run_in_a_dirty_workspace(executable, program.cost.scratch_bytes, arrays):
            return "wrote beyond its workspace"
        if broken := [name for name, each in guarded.items() if not each.intact]:
            return f"wrote outside {trial.names[broken[0]]}"
        if changed := [name for name in before if name != "out" and arrays[name].tobytes() != before[name].tobytes()]:
            return f"changed its input {trial.names[changed[0]]}"
        if fault := _wrong_result(arrays["out"], values["out"], product, strategy.modulus - 1):
            return fault
    return None


def _wrong_result(out: Words, addend: Words, product: Words, mask: int) -> str | None:
    out, expected = out & np.uint16(mask), (addend + product) & np.uint16(mask)
    if not len(wrong := np.argwhere(out != expected)):
        return None
    hints = {"It overwrites out, but must add to it": product, "It leaves out as it was: write `out += …`": addend}
    hint = next((text for text, value in hints.items() if np.array_equal(out, value & mask)), "")
    i, j = wrong[0]
    first = f"gave out[{i},{j}] = {out[i, j]}, expected {expected[i, j]} ({len(wrong)} of {out.size} wrong)"
    return f"{first}. {hint}" if hint else first
