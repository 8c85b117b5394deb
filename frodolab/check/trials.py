"""One product under hostile conditions: guards around every buffer, a dirty workspace, and watched inputs."""

import dataclasses
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from frodolab.params import lookup
from frodolab.program import memory
from frodolab.program.linker import link
from frodolab.program.memory import Words
from frodolab.reference import matrices
from frodolab.reference.functions import Functions
from frodolab.simd.isa import Isa
from frodolab.strategies.base import Strategy
from frodolab.strategies.own.python import Custom
from frodolab.strategies.plans import write_product
from frodolab.strategies.problem import Problem
from frodolab.terms import PRODUCTS, SOURCES

_PATTERN = 0xA5C3
_SEED = bytes(range(16))
FILLS = {"random": None, "0xFFFF": 0xFFFF, "0x8000": 0x8000, "0x7FFF": 0x7FFF}


class Trial(NamedTuple):
    m: int
    k: int
    n: int
    fill: str = "random"
    product: str = "kernel"  # a user's function called directly, or "sa" or "as" through a plan
    source: str = "stored"

    def problem(self, isa: Isa) -> Problem:
        return Problem(isa, "sa" if self.product == "kernel" else self.product, self.source, self.m, self.k, self.n)

    def __str__(self) -> str:
        via = "" if self.product == "kernel" else f", as {PRODUCTS[self.product]} with {SOURCES[self.source]}"
        return f"({self.m} × {self.k}) @ ({self.k} × {self.n}), {self.fill} entries{via}"


class _Guarded:
    """A matrix between two stretches of a pattern, at an address that suits no vector."""

    def __init__(self, values: Words) -> None:
        self._guard = 33 + 16 * (values.shape[1] + 64)
        self._room = np.full(values.size + 2 * self._guard, _PATTERN, np.uint16)
        self.array = self._room[self._guard : -self._guard].reshape(values.shape)
        self.array[:] = values

    @property
    def intact(self) -> bool:
        return bool((self._room[: self._guard] == _PATTERN).all() and (self._room[-self._guard :] == _PATTERN).all())


def _operands(trial: Trial) -> dict[str, Words]:
    rng, (m, k, n) = np.random.default_rng(trial[:3]), trial[:3]
    values = {
        name: rng.integers(0, 2**16, shape, np.uint16)
        for name, shape in (("out", (m, n)), ("x", (m, k)), ("y", (k, n)))
    }
    if (fill := FILLS[trial.fill]) is not None:
        values["x"][:] = values["y"][:] = fill
    if trial.source != "stored":
        p = dataclasses.replace(lookup(f"FrodoKEM-976-{trial.source}"), n=k)
        values["y" if trial.product == "sa" else "x"] = np.array(Functions(p).gen(_SEED), np.uint16)
    return values


def _through_a_plan(strategy: Strategy, isa: Isa, trial: Trial, out: Words, x: Words, y: Words) -> str | None:
    program = write_product(trial.problem(isa), strategy)
    scratch_bytes, product = program.cost.scratch_bytes, link(program)
    workspace = memory.Workspace(scratch_bytes + 4096)
    workspace.bytes[:] = 0xFF
    memory.pool.append(workspace)  # for the run to take
    s, a = (x, y) if trial.product == "sa" else (y, x)
    addend, out[:] = out.copy(), _PATTERN
    a_address = memory.address(a) if trial.source == "stored" else memory.bytes_address(_SEED)
    product.run(out=memory.address(out), s=memory.address(s), a=a_address, e=memory.address(addend))
    memory.pool.pop()
    return None if (workspace.bytes[scratch_bytes:] == 0xFF).all() else "wrote beyond its workspace"


def attempt(strategy: Strategy, isa: Isa, trial: Trial) -> str | None:
    """What went wrong, if anything. The strategy's own exceptions pass through."""
    before = _operands(trial)
    guarded = {name: _Guarded(values) for name, values in before.items()}
    arrays = [each.array for each in guarded.values()]
    if isinstance(strategy, Custom) and trial.product == "kernel":
        strategy(*arrays)
    elif problem := _through_a_plan(strategy, isa, trial, *arrays):
        return problem
    if broken := [name for name, each in guarded.items() if not each.intact]:
        return f"wrote outside {broken[0]}"
    if changed := [name for name in "xy" if not np.array_equal(guarded[name].array, before[name])]:
        return f"changed its input {changed[0]}"
    product = np.array(matrices.multiply(before["x"].tolist(), before["y"].tolist(), 2**16), np.uint16)
    out, expected = arrays[0], before["out"] + product
    if not len(wrong := np.argwhere(out != expected)):
        return None
    hints = {
        "It overwrites out, but must add to it": product,
        "It leaves out as it was: write `out += …`": before["out"],
    }
    hint = next((text for text, value in hints.items() if np.array_equal(out, value)), "")
    i, j = wrong[0]
    first = f"gave out[{i},{j}] = {out[i, j]}, expected {expected[i, j]} ({len(wrong)} of {out.size} wrong)"
    return f"{first}. {hint}" if hint else first


def shrink(trial: Trial, fails: Callable[[Trial], bool]) -> Trial:
    """Make each side as small as it can be while the trial still fails."""
    for side in ("m", "k", "n") * 2 if trial.source == "stored" else ():
        smaller = (trial._replace(**{side: size}) for size in range(1, getattr(trial, side)))  # type: ignore[arg-type]
        trial = next(filter(fails, smaller), trial)
    return trial
