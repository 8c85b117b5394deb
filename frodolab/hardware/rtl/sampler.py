"""The table sampler."""

from typing import Any

from amaranth import Array, Const, Module, Mux, Signal
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from frodolab.hardware.design import TABLES


class Sampler(wiring.Component):
    """`width` samples from as many random words, in the same cycle. With table 0, the words pass unchanged."""

    def __init__(self, width: int) -> None:
        words = data.ArrayLayout(16, width)
        super().__init__({"table": In(range(len(TABLES) + 1)), "words": In(words), "samples": Out(words)})

    def elaborate(self, platform: Any) -> Any:
        m, longest = Module(), max(map(len, TABLES))
        padded = [
            table + table[-1:] * (longest - len(table)) for table in (TABLES[0], *TABLES)
        ]  # nothing exceeds those
        bounds = [Array(Const(table[i], 15) for table in padded)[self.table] for i in range(longest - 1)]
        for index, (word, sample) in enumerate(zip(self.words, self.samples, strict=True)):
            size = Signal(range(longest), name=f"size_{index}")
            m.d.comb += size.eq(sum(bound < word[1:] for bound in bounds))
            m.d.comb += sample.eq(Mux(self.table == 0, word, Mux(word[0], -size, size)))
        return m
