"""The ping-pong row memories."""

from typing import Any

from amaranth import Cat, Module, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import ceil_log2, exact_log2

from frodolab.hardware.design import BEAT, LARGEST_N
from frodolab.hardware.rtl import block_ram
from frodolab.hardware.rtl.layouts import ENTRIES, SIZE


class RowMemories(wiring.Component):
    """One memory fills with n entries while the other empties, `width` entries at a time. Only a full one is read.

    A word is that `part` of a `beat`, which comes straight from the memory so that a register can take it first.

    After `start`, it takes that many `rows` of `n` entries and no more.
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
