"""This module describes FrodoKEM's error sampler, which compares random words with a table of the distribution."""

from typing import Any

from amaranth import Array, Const, Module, Mux, Signal
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from frodolab.hardware.design import TABLES


class Sampler(wiring.Component):
    """A Sampler turns `width` random 16-bit words into as many error samples.

    The sampler is purely combinational: it has no handshake, and its latency is zero cycles.

    Ports:
        table (in): Selects the distribution: 1, 2 or 3 for n = 640, 976 or 1344. With 0, the words pass unchanged.
        words (in): The random words. Bit 0 of each gives the sign, and the other 15 bits are compared with the table.
        samples (out): The sample for each word, modulo 2^16. It is valid in the same cycle as `table` and `words`.
    """

    def __init__(self, width: int) -> None:
        words = data.ArrayLayout(16, width)
        super().__init__({"table": In(range(len(TABLES) + 1)), "words": In(words), "samples": Out(words)})

    def elaborate(self, platform: Any) -> Any:
        m, longest = Module(), max(map(len, TABLES))
        # Shorter tables are padded with their last entry, which no 15-bit value exceeds.
        padded = [table + table[-1:] * (longest - len(table)) for table in (TABLES[0], *TABLES)]
        bounds = [Array(Const(table[i], 15) for table in padded)[self.table] for i in range(longest - 1)]
        for index, (word, sample) in enumerate(zip(self.words, self.samples, strict=True)):
            size = Signal(range(longest), name=f"size_{index}")
            m.d.comb += size.eq(sum(bound < word[1:] for bound in bounds))
            m.d.comb += sample.eq(Mux(self.table == 0, word, Mux(word[0], -size, size)))
        return m
