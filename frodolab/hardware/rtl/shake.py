"""This module generates A with SHAKE128 (FIPS 202): a Keccak core, and a feeder that cuts its blocks into rows."""

from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from frodolab.constants import ROUNDS
from frodolab.hardware.rtl.keccak import permuted
from frodolab.hardware.rtl.layouts import FEEDER, MATRIX, SIZE
from frodolab.hardware.rtl.width_converter import WidthConverter
from frodolab.params import LEN_SEED_A

RATE = 21  # the rate of SHAKE128, in lanes of 64 bits
_MESSAGE_BITS = 16 + 8 * LEN_SEED_A
_SHIFT = 2**2 - 1  # lanes shifted out per cycle, enough to empty a block before the fastest core has the next


class ShakeCore(wiring.Component):
    """A ShakeCore squeezes the blocks of SHAKE128(message) without end, at `rounds` Keccak rounds per cycle.

    A block takes 24 / `rounds` cycles for its permutation, and at least one more for its transfer.

    Ports:
        restart (in): A one-cycle pulse starts a new hash. It may come in any cycle, and discards a permutation under
            way or a block that has not been taken by the end of that cycle. A reset does not clear the state.
        message (in): The 18 bytes to hash, the first in the lowest bits: a row's index and seedA. It is sampled only in
            the cycle of `restart`.
        blocks (out, stream): The output, 168 bytes in each transfer. A block is valid 24 / `rounds` + 1 cycles after
            `restart` or after the previous transfer. The payload is part of the Keccak state, so the next permutation
            waits until the block is taken. `valid` is low from a reset until the first `restart`.
        finishing (out): High in the last cycle of each permutation. Unless `restart` is too, a block is valid next.
    """

    def __init__(self, rounds: int) -> None:
        self._rounds = rounds
        blocks = stream.Signature(64 * RATE)
        super().__init__({"restart": In(1), "message": In(_MESSAGE_BITS), "blocks": Out(blocks), "finishing": Out(1)})

    def elaborate(self, platform: Any) -> Any:
        m, steps = Module(), ROUNDS // self._rounds
        state = [Signal(64, name=f"lane_{i}", reset_less=True) for i in range(25)]
        step = Signal(range(steps))
        permuting = Signal()
        after = permuted(m, state, step, self._rounds)
        padded = Cat(self.message, Const(0x1F | 1 << 64 * RATE - _MESSAGE_BITS - 1, 1600 - _MESSAGE_BITS))
        m.d.comb += [self.blocks.payload.eq(Cat(state[:RATE])), self.finishing.eq(permuting & (step == steps - 1))]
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
    """A ShakeFeeder generates A row by row. Row i is the first 2n bytes of SHAKE128(i ‖ seedA).

    Each block drains from a shift register while the Keccak core computes the next, at `rounds` rounds per cycle.

    Ports:
        matrix (in, stream): A request for a matrix. Its `n`, a multiple of 16, and its `seed`, which is seedA, are
            sampled in the transfer. `ready` is then low until the last block has left the Keccak core, so the last
            beats may still be waiting when it rises.
        beats (out, stream): The n × n entries of A, 16 in each transfer, not reduced modulo q. If the feeder was idle,
            the first beat is valid 24 / `rounds` + 5 cycles after the transfer on `matrix`. Without back-pressure, a
            block of 84 entries follows every 24 / `rounds` + 1 cycles; the part of a block that lies beyond the end of
            a row is dropped.
    """

    def __init__(self, rounds: int) -> None:
        self._rounds = rounds
        super().__init__(FEEDER)

    def elaborate(self, platform: Any) -> Any:
        m = Module()
        m.submodules.core = core = ShakeCore(self._rounds)
        m.submodules.converter = converter = WidthConverter(64, _SHIFT)
        wiring.connect(m, converter.beats, wiring.flipped(self.beats))
        matrix = Signal(MATRIX)
        active = Signal()  # rows remain to be started
        in_row = Signal()  # blocks of the current row are still to come from the core
        row = Signal(SIZE)  # the next row to start
        wanted = Signal(SIZE)  # the lanes in those blocks
        block = Signal(64 * RATE)
        held = Signal(range(RATE + 1))

        # These may lag by a cycle, since the next block is many cycles away.
        is_last_block = Signal()
        is_last_row = Signal()
        m.d.sync += [is_last_block.eq(wanted <= RATE), is_last_row.eq(row + 1 == matrix.n)]

        given, is_last_part = converter.given, held[_SHIFT.bit_length() :] == 0
        m.d.comb += [given.payload.pieces.eq(block), given.payload.count.eq(Mux(is_last_part, held, _SHIFT))]
        with m.If(given.valid & given.ready):
            m.d.sync += block[: -64 * _SHIFT].eq(block[64 * _SHIFT :])
            m.d.sync += [held.eq(held - _SHIFT), given.valid.eq(~is_last_part)]

        # Taking a block and restarting each steer over a thousand flip-flops, so they are decided a cycle ahead.
        taking, is_requested = core.blocks.ready, self.matrix.valid & self.matrix.ready
        will_take = (
            in_row & ~taking & (core.finishing | core.blocks.valid) & (~given.valid | is_last_part & given.ready)
        )
        will_start = is_requested | active & will_take & is_last_block
        starts_row = Signal()
        restarting = Signal(init=1)  # also in a reset, which thus overwrites the Keccak state
        m.d.sync += [taking.eq(will_take), starts_row.eq(will_start), restarting.eq(will_start)]
        m.d.comb += core.restart.eq(restarting)
        with m.If(taking):
            m.d.sync += [block.eq(core.blocks.payload), held.eq(Mux(is_last_block, wanted, RATE)), given.valid.eq(1)]
            m.d.sync += [wanted.eq(wanted - RATE), in_row.eq(~is_last_block)]

        m.d.comb += self.matrix.ready.eq(~active & ~in_row)
        m.d.comb += core.message.eq(Cat(row, Const(0, 16 - len(row)), matrix.seed))
        with m.If(is_requested):
            m.d.sync += [matrix.eq(self.matrix.payload), active.eq(1), row.eq(0), is_last_row.eq(0)]
        with m.If(starts_row):
            m.d.sync += [wanted.eq(matrix.n >> 2), in_row.eq(1), row.eq(row + 1), active.eq(~is_last_row)]
        return m
