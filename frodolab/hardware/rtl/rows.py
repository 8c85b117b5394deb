"""This module describes the ping-pong row memories, which buffer the streamed operand for the multipliers."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import ceil_log2, exact_log2

from frodolab.hardware.design import BEAT, LARGEST_N
from frodolab.hardware.rtl.layouts import ENTRIES, SIZE
from frodolab.hardware.rtl.storage import WIPE, Kind, Ram

_BITS = ceil_log2(LARGEST_N // BEAT)  # of a beat's number within a row
DEPTH = 2 << _BITS


class RowMemories(wiring.Component):
    """RowMemories are a double buffer: one memory fills with a row of n entries while the other is read out.

    Only a full memory is read, one word of `width` entries at a time.

    Ports:
        n (in): The number of entries in a row, a multiple of 16. It is sampled in the cycle of `start`.
        start (in): A one-cycle pulse makes the memories accept `rows` rows, and no more. Pulse it only when all earlier
            rows have been read out.
        rows (in): The number of rows to accept, at least one. It is sampled in the cycle of `start`.
        beats (in, stream): The rows, 16 entries in each transfer. `ready` is high from the cycle after `start`, while
            rows are still due and the memory whose turn it is to fill is not full.
        words (out, stream): The rows again, one word in each transfer and up to one per cycle. The payload is a whole
            `beat`, and the number of the `part` of it that is the word: the beat comes straight from the block RAM, so
            that the consumer can register it before selecting. A row's first word is valid two cycles after the
            transfer of its last beat, or in the cycle after the previous row's last word is taken, whichever is later.
        wipe (in): The sweep that overwrites both memories with the payload of `beats`.
    """

    def __init__(self, width: int) -> None:
        self._width = width
        super().__init__(
            {
                "n": In(SIZE),
                "start": In(1),
                "rows": In(SIZE),
                "wipe": In(WIPE),
                "beats": In(stream.Signature(ENTRIES)),
                "words": Out(stream.Signature(data.StructLayout({"beat": ENTRIES.size, "part": range(BEAT // width)}))),
            }
        )

    def elaborate(self, platform: Any) -> Any:
        m = Module()
        part_bits = exact_log2(BEAT // self._width)
        m.submodules.both = both = Ram(Kind.TWO_PORTS, DEPTH, ENTRIES.size)
        full = Signal(range(3))  # how many of the two memories are full
        filling = Signal()
        emptying = Signal()
        written = Signal(_BITS)
        read = Signal(_BITS + part_bits)

        wanted = Signal(SIZE)
        any_wanted = Signal()
        last_entry = Signal(SIZE)
        with m.If(self.start):
            m.d.sync += [wanted.eq(self.rows), any_wanted.eq(1), last_entry.eq(self.n - 1)]
        fills = Signal()  # the last beat of a row is written
        empties = Signal()  # the last word of a row is read
        m.d.comb += [both.write.eq(self.beats.valid & self.beats.ready), both.wipe.eq(self.wipe)]
        m.d.comb += [both.write_address.eq(Cat(written, filling)), both.written.eq(self.beats.payload)]
        with m.If(both.write):
            m.d.sync += written.eq(written + 1)
            with m.If(written == last_entry >> exact_log2(BEAT)):
                m.d.comb += fills.eq(1)
                m.d.sync += [written.eq(0), filling.eq(~filling)]
                m.d.sync += [wanted.eq(wanted - 1), any_wanted.eq(wanted != 1)]

        advancing = ~self.words.valid | self.words.ready
        m.d.comb += [both.read.eq(advancing), both.read_address.eq(Cat(read[part_bits:], emptying))]
        m.d.comb += self.words.payload.beat.eq(both.read_data)
        with m.If(advancing):
            m.d.sync += [self.words.valid.eq(full != 0), self.words.payload.part.eq(read[:part_bits])]
            with m.If(full != 0):
                m.d.sync += read.eq(read + 1)
                with m.If(read == last_entry >> exact_log2(self._width)):
                    m.d.comb += empties.eq(1)
                    m.d.sync += [read.eq(0), emptying.eq(~emptying)]
        with m.If(fills != empties):
            m.d.sync += full.eq(Mux(full == 1, fills << 1, 1))

        # `ready` stalls over a thousand flip-flops of the feeder, so it is a register.
        with m.If(fills):
            m.d.sync += self.beats.ready.eq((wanted != 1) & ((full == 0) | empties))
        with m.Elif(empties):
            m.d.sync += self.beats.ready.eq(any_wanted)
        with m.If(self.start):
            m.d.sync += self.beats.ready.eq(1)
        return m
