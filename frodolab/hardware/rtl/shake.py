"""A from SHAKE128 (FIPS 202): a Keccak core, and what cuts its blocks into rows."""

from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from frodolab.constants import ROUNDS
from frodolab.hardware.rtl.keccak import permuted
from frodolab.hardware.rtl.layouts import FEEDER, MATRIX, SIZE
from frodolab.hardware.rtl.regroup import Regroup
from frodolab.params import LEN_SEED_A

RATE = 21  # lanes
_MESSAGE_BITS = 16 + 8 * LEN_SEED_A
_SHIFT = 3  # lanes leave a block this many at a time, which empties it before the fastest core has the next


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
        after = permuted(m, state, step, self._rounds)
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
