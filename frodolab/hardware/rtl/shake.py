"""A from SHAKE128 (FIPS 202): a Keccak core, and what cuts its blocks into rows."""

from typing import Any

from amaranth import Array, Cat, Const, Module, Mux, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from frodolab.constants import ROUNDS, rotations, round_constants
from frodolab.hardware.rtl.layouts import FEEDER, MATRIX, SIZE
from frodolab.hardware.rtl.regroup import Regroup
from frodolab.params import LEN_SEED_A

RATE = 21  # lanes
_MESSAGE_BITS = 16 + 8 * LEN_SEED_A
_SHIFT = 3  # lanes leave a block this many at a time, which empties it before the fastest core has the next


def _round(m: Any, a: list[Any], constant: Any, name: str) -> list[Any]:
    def lanes(step: str, values: list[Any]) -> list[Any]:
        named = [Signal(64, name=f"{name}_{step}_{i}") for i in range(len(values))]
        m.d.comb += [signal.eq(value) for signal, value in zip(named, values, strict=True)]
        return named

    c = lanes("parity", [a[x] ^ a[x + 5] ^ a[x + 10] ^ a[x + 15] ^ a[x + 20] for x in range(5)])
    theta = lanes("theta", [a[i] ^ c[(i - 1) % 5] ^ c[(i + 1) % 5].rotate_left(1) for i in range(25)])
    b = {(y, (2 * x + 3 * y) % 5): theta[x + 5 * y].rotate_left(by) for (x, y), by in rotations().items()}
    chi = [b[x, y] ^ ~b[(x + 1) % 5, y] & b[(x + 2) % 5, y] for y in range(5) for x in range(5)]
    return lanes("chi", [chi[0] ^ constant, *chi[1:]])


class ShakeCore(wiring.Component):
    """After `restart`, the blocks of SHAKE128(message) without end. Each takes 24 / rounds cycles, and one to leave."""

    def __init__(self, rounds: int) -> None:
        self._rounds = rounds
        super().__init__({"restart": In(1), "message": In(_MESSAGE_BITS), "blocks": Out(stream.Signature(64 * RATE))})

    def elaborate(self, platform: Any) -> Any:
        m, steps = Module(), ROUNDS // self._rounds
        state = [Signal(64, name=f"lane_{i}", reset_less=True) for i in range(25)]
        step = Signal(range(steps))
        permuting = Signal()
        after = state
        for k in range(self._rounds):
            constants = Array(Const(constant, 64) for constant in round_constants()[k :: self._rounds])
            after = _round(m, after, constants[step], f"round_{k}")
        padded = Cat(self.message, Const(0x1F | 1 << 64 * RATE - _MESSAGE_BITS - 1, 1600 - _MESSAGE_BITS))
        m.d.comb += self.blocks.payload.eq(Cat(state[:RATE]))
        with m.If(self.restart):
            m.d.sync += [lane.eq(padded.word_select(i, 64)) for i, lane in enumerate(state)]
            m.d.sync += [step.eq(0), permuting.eq(1), self.blocks.valid.eq(0)]
        with m.Elif(permuting):
            m.d.sync += [step.eq(step + 1), *(lane.eq(value) for lane, value in zip(state, after, strict=True))]
            with m.If(step == steps - 1):
                m.d.sync += [step.eq(0), permuting.eq(0), self.blocks.valid.eq(1)]
        with m.Elif(self.blocks.valid & self.blocks.ready):
            m.d.sync += [permuting.eq(1), self.blocks.valid.eq(0)]
        return m


class ShakeFeeder(wiring.Component):
    """The rows of A. A block drains from a shift register while the core works on the next."""

    def __init__(self, rounds: int) -> None:
        self._rounds = rounds
        super().__init__(FEEDER)

    def elaborate(self, platform: Any) -> Any:
        m = Module()
        m.submodules.core = core = ShakeCore(self._rounds)
        m.submodules.regroup = regroup = Regroup(64, _SHIFT)
        wiring.connect(m, regroup.beats, wiring.flipped(self.beats))
        matrix = Signal(MATRIX, reset_less=True)
        active = Signal()
        row = Signal(SIZE)  # the next to start
        wanted = Signal(SIZE)  # the lanes that the core still owes this row
        block = Signal(64 * RATE, reset_less=True)
        held = Signal(range(RATE + 1))

        given = regroup.given
        m.d.comb += [given.valid.eq(held != 0), given.payload.pieces.eq(block)]
        m.d.comb += given.payload.count.eq(Mux(held < _SHIFT, held, _SHIFT))
        with m.If(given.valid & given.ready):
            m.d.sync += [block.eq(block >> 64 * _SHIFT), held.eq(held - given.payload.count)]

        m.d.comb += core.blocks.ready.eq((wanted != 0) & (~given.valid | (held <= _SHIFT) & given.ready))
        taking = core.blocks.valid & core.blocks.ready
        with m.If(taking):
            count = Mux(wanted < RATE, wanted, RATE)
            m.d.sync += [block.eq(core.blocks.payload), held.eq(count), wanted.eq(wanted - count)]

        m.d.comb += [self.matrix.ready.eq(~active), core.message.eq(Cat(row, Const(0, 16 - len(row)), matrix.seed))]
        with m.If(self.matrix.valid & self.matrix.ready):
            m.d.sync += [matrix.eq(self.matrix.payload), active.eq(1), row.eq(0)]
        with m.Elif(active & ((wanted == 0) | taking & (wanted <= RATE))):
            m.d.comb += core.restart.eq(1)
            m.d.sync += [wanted.eq(matrix.n >> 2), row.eq(row + 1), active.eq(row + 1 != matrix.n)]
        return m
