"""This module converts a stream from the width of its producer to the width of the row memories."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import exact_log2

from frodolab.hardware.rtl.layouts import ENTRIES


class WidthConverter(wiring.Component):
    """A WidthConverter collects pieces of `bits` bits into beats of 16 entries.

    Pieces that do not fill a beat wait for more: there is no flush. A transfer brings at most one beat.

    Ports:
        given (in, stream): Up to `most` pieces in each transfer, of which the first `count` are taken. `ready` is high
            if less than a beat remains after this cycle's transfer on `beats`, so it depends combinationally on
            `beats.ready`.
        beats (out, stream): The pieces in order, with the first in the lowest bits. A beat is valid from the cycle
            after the transfer that completes it, and is held until it is taken.
    """

    def __init__(self, bits: int, most: int) -> None:
        self._bits, self._most = bits, most
        pieces = data.StructLayout({"pieces": data.ArrayLayout(bits, most), "count": range(most + 1)})
        super().__init__({"given": In(stream.Signature(pieces)), "beats": Out(stream.Signature(ENTRIES))})

    def elaborate(self, platform: Any) -> Any:
        m, needed = Module(), ENTRIES.size // self._bits
        slots = [Signal(self._bits, name=f"slot_{i}") for i in range(needed - 1 + self._most)]
        count = Signal(range(len(slots) + 1))
        whole = exact_log2(needed)  # this bit of `count` is a whole beat, and testing it needs no carry chain
        kept = count[:whole]  # the pieces that stay once that beat has left
        m.d.comb += [self.beats.valid.eq(count[whole]), self.beats.payload.eq(Cat(slots[:needed]))]
        m.d.comb += self.given.ready.eq(~self.beats.valid | self.beats.ready)
        # The handshakes come late in the cycle, so only `count` steers the pieces. Slots beyond it hold anything.
        with m.If(self.given.ready):
            m.d.sync += count.eq(kept + Mux(self.given.valid, self.given.payload.count, 0))
            with m.If(self.beats.valid):
                m.d.sync += [slot.eq(later) for slot, later in zip(slots, slots[needed:], strict=False)]
            for start in range(needed):
                with m.If(kept == start):
                    arriving = zip(slots[start:], self.given.payload.pieces, strict=False)
                    m.d.sync += [slot.eq(piece) for slot, piece in arriving]
        return m
