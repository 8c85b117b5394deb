"""This module describes the rounds of Keccak-f[1600] (FIPS 202) as combinational logic."""

from typing import Any

from amaranth import Array, Const, Signal

from frodolab.constants import rotations, round_constants


def permuted(m: Any, state: list[Any], step: Any, rounds: int) -> list[Any]:
    """Return the 25 lanes of `state` after `rounds` unrolled rounds, of which the first is round `step` × `rounds`."""
    for k in range(rounds):
        constants = Array(Const(constant, 64) for constant in round_constants()[k::rounds])
        state = _round(m, state, constants[step], f"round_{k}")
    return state


def _round(m: Any, a: list[Any], constant: Any, name: str) -> list[Any]:
    """Return the lanes `a` after one round. The names of the round's signals start with `name`."""

    def lanes(step: str, values: list[Any]) -> list[Any]:
        named = [Signal(64, name=f"{name}_{step}_{i}") for i in range(len(values))]
        m.d.comb += [signal.eq(value) for signal, value in zip(named, values, strict=True)]
        return named

    c = lanes("parity", [a[x] ^ a[x + 5] ^ a[x + 10] ^ a[x + 15] ^ a[x + 20] for x in range(5)])
    theta = lanes("theta", [a[i] ^ c[(i - 1) % 5] ^ c[(i + 1) % 5].rotate_left(1) for i in range(25)])
    b = {(y, (2 * x + 3 * y) % 5): theta[x + 5 * y].rotate_left(by) for (x, y), by in rotations().items()}
    chi = [b[x, y] ^ ~b[(x + 1) % 5, y] & b[(x + 2) % 5, y] for y in range(5) for x in range(5)]
    return lanes("chi", [chi[0] ^ constant, *chi[1:]])
