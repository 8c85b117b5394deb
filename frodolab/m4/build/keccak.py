"""This module generates Keccak-f[1600] as Thumb-2 assembly.

It follows the ideas of Adomnicai, "An update on Keccak performance on ARMv7-M". The state is bit-interleaved: a lane is
two 32-bit words, of its even and of its odd bits, so a 64-bit rotation becomes two 32-bit ones.

The rotations of rho are lazy. Each stays pending ("owed" in the code) until the next instruction that uses the word
applies it in the barrel shifter, at no cost. A word's pending rotation is the same after every round, so the state
always stays in that form. Loads are grouped, because each load after the first of a group takes only one cycle.
"""

import functools
from collections.abc import Iterator
from typing import NamedTuple

from frodolab import constants

_REGISTERS = (*(f"r{i}" for i in range(1, 13)), "lr")  # r0 points to the state
_FOR_D = 7  # registers for theta's D; half a plane takes another five, and chi one more
_SPILLS, _CONSTANT, _END, _FRAME = 200, 240, 244, 252  # offsets on the stack, above a second state


class Word(NamedTuple):
    """A Word names the even or the odd bits of the lane (x, y)."""

    x: int
    y: int
    odd: int

    @property
    def offset(self) -> int:
        return 8 * (self.x + 5 * self.y) + 4 * self.odd


class Half(NamedTuple):
    """A Half names the even or the odd bits of a column's parity, or of a plane."""

    number: int
    odd: int


class Value(NamedTuple):
    """A Value is the content of a register, which must still be rotated left by `owed` bits."""

    register: str
    owed: int

    def rotated(self, by: int) -> "Value":
        return Value(self.register, (self.owed + by) % 32)


_WORDS = [Word(x, y, odd) for x in range(5) for odd in (0, 1) for y in range(5)]


def _sources(plane: Half) -> list[tuple[Word, int]]:
    """Return the five words that rho and pi move into this half of a plane, each with its rotation."""
    found = []
    for x in range(5):
        lane = (x + 3 * plane.number) % 5, x
        bits = constants.rotations()[lane]
        found.append((Word(*lane, plane.odd ^ bits % 2), (bits + 1 - plane.odd) // 2))
    return found


def _columns(plane: Half) -> set[Half]:
    return {Half(word.x, word.odd) for word, _ in _sources(plane)}


def _planes() -> list[Half]:
    """Return the ten halves of the planes in the order in which to compute them.

    Not all ten words of D fit the registers, so each half shares as many of them as it can with the one before.
    """
    order, left = [Half(0, 0)], [Half(y, odd) for y in range(5) for odd in (0, 1)][1:]
    while left:
        order.append(max(left, key=lambda plane: len(_columns(plane) & _columns(order[-1]))))
        left.remove(order[-1])
    return order


class _Round:
    """A _Round holds the assembly of one round, which reads the state at `source` and writes it at `target`.

    Both are base registers. `owed` and `owed_after` are the pending rotations before and after the round, and
    `constant` is 0 or 1, for the first or the second round of the loop's body.
    """

    def __init__(self, source: str, target: str, owed: dict[Word, int], constant: int) -> None:
        self.lines: list[str] = []
        self.owed_after: dict[Word, int] = {}
        self._source, self._target, self._owed, self._constant = source, target, owed, constant
        self._free = list(_REGISTERS)
        self._spilled: dict[Half, int] = {}  # the pending rotation of each word of D on the stack
        self._d = self._theta(self._parities())
        planes = _planes()
        for index, plane in enumerate(planes):
            self._bring_in(_columns(plane), planes[index:])
            self._chi(plane, self._rho_and_pi(plane))

    def _operate(self, name: str, result: str, first: Value, second: Value) -> Value:
        """Emit an instruction with two operands, and return its result, which has the pending rotation of `first`."""
        shift = (first.owed - second.owed) % 32
        self.lines.append(f"{name} {result}, {first.register}, {second.register}" + f", ror #{shift}" * bool(shift))
        return Value(result, first.owed)

    def _load(self, word: Word) -> Value:
        register = self._free.pop()
        self.lines.append(f"ldr {register}, [{self._source}, #{word.offset}]")
        return Value(register, self._owed[word])

    def _parities(self) -> dict[Half, Value]:
        self.lines.append("/* theta: the parities C */")
        c: dict[Half, Value] = {}
        waiting = _WORDS
        while waiting:
            run, waiting = waiting[: len(self._free)], waiting[len(self._free) :]
            for word, value in [(word, self._load(word)) for word in run]:
                column = c.setdefault(Half(word.x, word.odd), value)
                if column is not value:
                    self._operate("eor", column.register, column, value)
                    self._free.append(value.register)
        return c

    def _theta(self, c: dict[Half, Value]) -> dict[Half, Value]:
        self.lines.append("/* theta: D[x] = C[x - 1] ^ C[x + 1] <<< 1 */")
        d, used_once = {}, set()
        for x, odd in ((x, odd) for x in (0, 2, 4, 1, 3) for odd in (0, 1)):  # an order that frees each C early
            left, right = Half((x - 1) % 5, odd), Half((x + 1) % 5, 1 - odd)
            self._free += [c[each].register for each in (left, right) if each in used_once]
            used_once |= {left, right}
            value = self._operate("eor", self._free.pop(), c[left], c[right].rotated(1 - odd))
            if x == 0 and value.owed:  # all pending rotations derive from this one, and would drift with every round
                self.lines.append(f"ror {value.register}, {value.register}, #{32 - value.owed}")
                value = Value(value.register, 0)
            d[Half(x, odd)] = value
        return d

    def _bring_in(self, needed: set[Half], planes: list[Half]) -> None:
        """Load the `needed` words of D into registers, and evict those that the remaining `planes` use last."""

        def next_use(column: Half) -> int:
            return next((index for index, plane in enumerate(planes) if column in _columns(plane)), len(planes))

        def slot(column: Half) -> str:
            return f"[sp, #{_SPILLS + 8 * column.number + 4 * column.odd}]"

        while len(self._d.keys() | needed) > _FOR_D:
            column = max(self._d, key=next_use)
            value = self._d.pop(column)
            if column not in self._spilled and next_use(column) < len(planes):
                self.lines.append(f"str {value.register}, {slot(column)}")
                self._spilled[column] = value.owed
            self._free.append(value.register)
        for column in sorted(needed - self._d.keys()):
            self._d[column] = Value(self._free.pop(), self._spilled[column])
            self.lines.append(f"ldr {self._d[column].register}, {slot(column)}")

    def _rho_and_pi(self, plane: Half) -> list[Value]:
        self.lines.append(f"/* the {'odd' if plane.odd else 'even'} bits of plane {plane.number} */")
        loaded = [(word, rotation, self._load(word)) for word, rotation in _sources(plane)]
        return [
            self._operate("eor", value.register, self._d[Half(word.x, word.odd)], value).rotated(rotation)
            for word, rotation, value in loaded
        ]

    def _chi(self, plane: Half, b: list[Value]) -> None:
        for x in (1, 2, 3, 4, 0):
            word, register = Word(x, plane.number, plane.odd), self._free[-1]
            result = self._operate(
                "eor", register, b[x], self._operate("bic", register, b[(x + 2) % 5], b[(x + 1) % 5])
            )
            if word.x == word.y == 0:  # iota
                constant = b[1].register
                self.lines.append(f"ldr {constant}, [sp, #{_CONSTANT}]")
                self.lines.append(f"ldr {constant}, [{constant}, #{8 * self._constant + 4 * plane.odd}]")
                self._operate("eor", register, result, Value(constant, 0))
            self.lines.append(f"str {register}, [{self._target}, #{word.offset}]")
            self.owed_after[word] = result.owed
        self._free += [value.register for value in b]


@functools.cache
def _owed() -> dict[Word, int]:
    """Return the pending rotation of each word, as the fixed point of a round.

    Each column's pending rotations follow from those of the column before it, so they settle within a few rounds.
    """
    owed = dict.fromkeys(_WORDS, 0)
    while (after := _Round("r0", "sp", owed, 0).owed_after) != owed:
        owed = after
    return owed


def owed_rotations() -> list[tuple[int, int]]:
    """Return, for each lane in order, by how many bits its even and its odd word must still be rotated left."""
    return [(_owed()[Word(x, y, 0)], _owed()[Word(x, y, 1)]) for y in range(5) for x in range(5)]


def _lines() -> Iterator[str]:
    yield from ("push {r4-r11, lr}", f"sub sp, #{_FRAME}")
    yield from ("movw r1, #:lower16:round_constants", "movt r1, #:upper16:round_constants")
    yield from (f"add r2, r1, #{8 * constants.ROUNDS}", f"str r2, [sp, #{_END}]", f"1: str r1, [sp, #{_CONSTANT}]")
    yield from _Round("r0", "sp", _owed(), 0).lines
    yield from _Round("sp", "r0", _owed(), 1).lines
    yield from (f"ldr r1, [sp, #{_CONSTANT}]", f"ldr r2, [sp, #{_END}]", "adds r1, #16", "cmp r1, r2", "bne 1b")
    yield from (f"add sp, #{_FRAME}", "pop {r4-r11, pc}")


@functools.cache
def assembly() -> str:
    """Return the source of `frodo_keccak(words)`, a loop over two rounds that move the state to the stack and back."""
    bits = (f"{lane:064b}" for lane in constants.round_constants())
    table = (f".word {int(each[1::2], 2):#010x}, {int(each[::2], 2):#010x}" for each in bits)
    return "\n".join(
        [
            "/* Keccak-f[1600], bit-interleaved and with lazy rotations. frodolab.m4.build.keccak explains it. */",
            '#include "frodo_base.h"\n\nfunction frodo_keccak /* (words) */',
            *(f"    {line}" for line in _lines()),
            '\n.section .rodata.round_constants, "a", %progbits\n.balign 4\nround_constants:',
            *(f"    {line}" for line in table),
            "",
        ]
    )
