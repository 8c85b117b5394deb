"""This module describes the sponge that computes SHAKE128 and SHAKE256 for everything but the generation of A."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from frodolab.constants import ROUNDS
from frodolab.hardware.rtl.keccak import permuted
from frodolab.hardware.rtl.kem.layouts import CHUNKS, COUNT, GROUP_BYTES, GROUPS
from frodolab.hardware.rtl.kem.memories import ByteQueue
from frodolab.hardware.rtl.storage import WIPE

_LANES_128, _LANES_256 = 21, 17  # the rates in lanes; both end in half a 16-byte word
_WORDS_128, _WORDS_256 = _LANES_128 // 2, _LANES_256 // 2  # the whole words before that half


class Sponge(wiring.Component):
    """A Sponge computes SHAKE128 or SHAKE256 of a message of any length, at `rounds` Keccak rounds per cycle.

    Pulse `restart`, send the message, pulse `finish`, and take the output. A shift register fills with a block, or
    drains, during each permutation, through one byte queue that serves both directions. So a block takes 24 / `rounds`
    + 1 cycles if the streams keep up. No timing depends on the values of the bytes.

    Ports:
        shake128 (in): High for SHAKE128, and low for SHAKE256. Hold it from `restart` until the last output is taken.
        restart (in): A one-cycle pulse clears the state and the queue, and abandons any hash under way. The message can
            start in the next cycle. A reset does not clear the state, so every hash needs one.
        absorbed (in, stream): The message, as the first `count` bytes of each chunk. `ready` is high while the queue
            has room, and comes from a register. Send nothing after `finish` until the next `restart`.
        finish (in): A one-cycle pulse, with the last chunk's transfer or later, ends the message. The sponge then pads
            it. Further pulses are ignored until the next `restart`.
        wanted (in): The number of bytes, 8 or 16, that a transfer on `squeezed` takes. It acts in the same cycle.
        squeezed (out, stream): The output without end. `valid` is low while the message is absorbed. The payload is a
            register, and comes late, as from a RAM: its first `wanted` bytes are those of a transfer from the cycle
            after it, until the next transfer or `restart`.
        permuting (out): High in the 24 / `rounds` cycles of each permutation. While squeezing, the sponge permutes
            ahead of the bytes that are taken.
        wipe (in): The sweep that overwrites the queue with zeros, while the sponge is held in reset.
    """

    shake128: In(1)
    restart: In(1)
    absorbed: In(CHUNKS)
    finish: In(1)
    wanted: In(COUNT)
    squeezed: Out(GROUPS)
    permuting: Out(1)
    wipe: In(WIPE)

    def __init__(self, rounds: int) -> None:
        self._rounds = rounds
        self._block = [Signal(8 * GROUP_BYTES, name=f"block_{i}") for i in range(_WORDS_128)]
        self._block.append(Signal(64, name="block_end"))
        self._state = [Signal(64, name=f"lane_{i}", reset_less=True) for i in range(25)]
        self._full = Signal(name="full")  # the block waits to be absorbed, or still holds output
        self._padded = Signal(name="padded")  # the queue has got the padding, and nothing more will come
        self._squeezing = Signal(name="squeezing")
        super().__init__()

    def elaborate(self, platform: Any) -> Any:
        m = Module()
        m.submodules.queue = queue = ByteQueue()
        is_final = self._padded & ~queue.taken.valid  # only zeros of the padding are left in the queue
        ends = ~self._squeezing & self._full & ~self.permuting & is_final
        m.d.comb += [queue.clear.eq(self.restart | ends), queue.wipe.eq(self.wipe)]
        self._pad(m, queue)
        self._move_block(m, queue)
        self._permute(m, is_final)
        with m.If(ends):
            m.d.sync += self._squeezing.eq(1)
        with m.If(self.restart):
            m.d.sync += [self._padded.eq(0), self._squeezing.eq(0), self._full.eq(0)]
        return m

    def _pad(self, m: Any, queue: ByteQueue) -> None:
        """Feed the queue with the message, and then with the padding's first byte and 15 zeros.

        The queue gives only whole words, so that byte has left it just when it has no word to give.
        """

        def unless_restarted(state: str, condition: Any) -> None:
            with m.If(self.restart):
                m.next = "ABSORBING"
            with m.Elif(condition):
                m.next = state

        given = queue.given
        m.d.comb += self.absorbed.ready.eq(given.ready)
        with m.FSM():
            with m.State("ABSORBING"):
                m.d.comb += [given.valid.eq(self.absorbed.valid), given.payload.eq(self.absorbed.payload)]
                unless_restarted("PADDING", self.finish)
            with m.State("PADDING"):
                m.d.comb += [given.valid.eq(1), given.payload.data.eq(0x1F), given.payload.count.eq(GROUP_BYTES)]
                unless_restarted("PADDED", given.ready)
            with m.State("PADDED"):
                m.d.sync += self._padded.eq(1)
                unless_restarted("PADDED", 1)

    def _move_block(self, m: Any, queue: ByteQueue) -> None:
        """Shift a word per cycle from the queue into the block while absorbing, and back while squeezing.

        An empty block is refilled from the state. The register behind the queue is the top of the shift register while
        absorbing, and holds the block's last lane.
        """
        block, full, squeezing, latest = self._block, self._full, self._squeezing, self.squeezed.payload
        word = Signal(range(_WORDS_128 + 1))
        is_last = Signal()
        moves = Signal()
        size = Mux(is_last, GROUP_BYTES // 2, GROUP_BYTES)
        with m.If(squeezing):
            m.d.comb += [queue.given.valid.eq(full), queue.given.payload.count.eq(size)]
            m.d.comb += [queue.given.payload.data.eq(block[0]), moves.eq(full & queue.given.ready)]
            m.d.comb += [queue.wanted.eq(self.wanted), queue.taken.ready.eq(self.squeezed.ready)]
            m.d.comb += self.squeezed.valid.eq(queue.taken.valid)
        with m.Else():
            m.d.comb += [queue.wanted.eq(size), queue.taken.ready.eq(~full)]
            m.d.comb += moves.eq(~full & (queue.taken.valid | self._padded))
        with m.If(Mux(squeezing, self.squeezed.valid & self.squeezed.ready, moves)):
            m.d.sync += latest.eq(Mux(queue.taken.valid, queue.taken.payload, 0))

        above = block[1:]
        above[_WORDS_128 - 1] = Mux(squeezing, block[_WORDS_128], latest)
        above[_WORDS_256 - 1] = Mux(squeezing | self.shake128, block[_WORDS_256], latest)
        # `moves` comes late, so it only enables the block, and does not choose between shifting and refilling.
        is_empty, lanes = squeezing & ~full, self._state
        refills = is_empty & ~self.permuting
        with m.If(moves | refills):
            for index, value in enumerate(above):
                m.d.sync += block[index].eq(Mux(is_empty, Cat(lanes[2 * index : 2 * index + 2]), value))
        with m.If(refills):
            m.d.sync += block[-1].eq(lanes[_LANES_128 - 1])
        with m.If(moves):
            before_last = Mux(self.shake128, word == _WORDS_128 - 1, word == _WORDS_256 - 1)
            m.d.sync += [word.eq(Mux(is_last, 0, word + 1)), is_last.eq(before_last)]
            with m.If(is_last):
                m.d.sync += full.eq(~full)
        with m.If(self.restart):
            m.d.sync += [word.eq(0), is_last.eq(0)]

    def _lanes_to_absorb(self, is_final: Any) -> list[Any]:
        """Return the lanes of a full block, with the padding's last bit if it `is_final`, and zeros beyond the rate."""
        lanes = [word.word_select(half, 64) for word in self._block[:_WORDS_128] for half in (0, 1)]
        last = self.squeezed.payload[:64] ^ is_final << 63
        beyond = [Mux(self.shake128, lane, 0) for lane in (*lanes[_LANES_256:], last)]
        return [*lanes[: _LANES_256 - 1], Mux(self.shake128, lanes[_LANES_256 - 1], last), *beyond]

    def _permute(self, m: Any, is_final: Any) -> None:
        """Add the Keccak state, which absorbs a full block or refills an empty one, and then permutes."""
        steps, full, squeezing = ROUNDS // self._rounds, self._full, self._squeezing
        state = self._state
        step = Signal(range(steps))
        after = permuted(m, state, step, self._rounds)
        with m.If(self.permuting):
            m.d.sync += [step.eq(step + 1), *(lane.eq(value) for lane, value in zip(state, after, strict=True))]
            with m.If(step == steps - 1):
                m.d.sync += [step.eq(0), self.permuting.eq(0)]
        with m.Elif(squeezing & ~full):
            m.d.sync += [full.eq(1), self.permuting.eq(1)]
        with m.Elif(~squeezing & full):
            m.d.sync += [lane.eq(lane ^ new) for lane, new in zip(state, self._lanes_to_absorb(is_final), strict=False)]
            m.d.sync += [full.eq(0), self.permuting.eq(1)]
        with m.If(self.restart):
            m.d.sync += [step.eq(0), self.permuting.eq(0), *(lane.eq(0) for lane in state)]
