"""This module describes the ping-pong row memories, which buffer the streamed operand for the multipliers."""

from typing import Any

from amaranth import Cat, Module, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import ceil_log2, exact_log2

from frodolab.hardware.design import BEAT, LARGEST_N
from frodolab.hardware.rtl import block_ram
from frodolab.hardware.rtl.layouts import ENTRIES, SIZE


class RowMemories(wiring.Component):
    """RowMemories are a double buffer: one memory fills with a row of n entries while the other is read out.

    Only a full memory is read, one word of `width` entries at a time.

    Ports:
        n (in): The number of entries in a row, a multiple of 16. It is sampled in the cycle of `start`.
        start (in): A one-cycle pulse makes the memories accept `rows` rows, and no more. Pulse it only when all earlier
            rows have been read out.
        rows (in): The number of rows to accept. It is sampled in the cycle of `start`.
        beats (in, stream): The rows, 16 entries in each transfer. `ready` is high from the cycle after `start`, while
            rows are still due and the memory whose turn it is to fill is not full.
        words (out, stream): The rows again, one word in each transfer and up to one per cycle. The payload is a whole
            `beat`, and the number of the `part` of it that is the word: the beat comes straight from the block RAM, so
            that the consumer can register it before selecting. A row's first word is valid two cycles after the
            transfer of its last beat, or in the cycle after the previous row's last word is taken, whichever is later.
    """

    def __init__(self, width: int) -> None:
        self._width = width
        super().__init__(
            {
                "n": In(SIZE),
                "start": In(1),
                "rows": In(SIZE),
                "beats": In(stream.Signature(ENTRIES)),
                "words": Out(stream.Signature(data.StructLayout({"beat": ENTRIES.size, "part": range(BEAT // width)}))),
            }
        )

    def elaborate(self, platform: Any) -> Any:
        m = Module()
        bits, part_bits = ceil_log2(LARGEST_N // BEAT), exact_log2(BEAT // self._width)
        m.submodules.both = both = block_ram.block_ram(ENTRIES.size, 2 << bits)
        writer = both.write_port()
        full = Signal(2)
        filling = Signal()
        emptying = Signal()
        written = Signal(bits)
        read = Signal(bits + part_bits)

        wanted = Signal(SIZE)
        last_entry = Signal(SIZE)
        with m.If(self.start):
            m.d.sync += [wanted.eq(self.rows), last_entry.eq(self.n - 1)]
        m.d.comb += self.beats.ready.eq((wanted != 0) & ~full.bit_select(filling, 1))
        m.d.comb += writer.en.eq(self.beats.valid & self.beats.ready)
        m.d.comb += [writer.addr.eq(Cat(written, filling)), writer.data.eq(self.beats.payload)]
        with m.If(writer.en):
            m.d.sync += written.eq(written + 1)
            with m.If(written == last_entry >> exact_log2(BEAT)):
                m.d.sync += [written.eq(0), filling.eq(~filling), full.bit_select(filling, 1).eq(1)]
                m.d.sync += wanted.eq(wanted - 1)

        advancing = ~self.words.valid | self.words.ready
        beat = block_ram.read(m, both, "beat", Cat(read[part_bits:], emptying), advancing)
        m.d.comb += self.words.payload.beat.eq(beat)
        with m.If(advancing):
            m.d.sync += [
                self.words.valid.eq(full.bit_select(emptying, 1)),
                self.words.payload.part.eq(read[:part_bits]),
            ]
            with m.If(full.bit_select(emptying, 1)):
                m.d.sync += read.eq(read + 1)
                with m.If(read == last_entry >> exact_log2(self._width)):
                    m.d.sync += [read.eq(0), emptying.eq(~emptying), full.bit_select(emptying, 1).eq(0)]
        return m
