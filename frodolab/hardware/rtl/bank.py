"""The datapath for one row of the stored matrix: its memories, its multipliers and its adder tree."""

from collections.abc import Sequence
from typing import Any

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import data, memory, wiring
from amaranth.lib.wiring import In, Out

NARROW_BITS = 5  # samples lie between -12 and 12


def tree(terms: Sequence[Any]) -> Any:
    """The sum modulo 2^16, through log2 levels of adders."""
    half = len(terms) // 2
    return (tree(terms[:half]) + tree(terms[half:]))[:16] if half else terms[0]


class Bank(wiring.Component):
    """A step takes four cycles: read S, multiply, sum and read the result, add and write it. A port's digit says in
    which of them it is used. The steps of all banks are the same, so the unit keeps their control in one pipeline.
    """

    def __init__(self, width: int, depth: int, narrow: bool) -> None:
        self._width, self._depth, self._bits = width, depth, NARROW_BITS if narrow else 16
        word, address, lane = data.ArrayLayout(16, width), range(depth), range(width)
        super().__init__(
            {
                "along": In(1),  # sums run along the lines, not across them
                "subtract": In(1),
                "stored_address_0": In(address),
                "a_1": In(word),
                "lane_1": In(lane),
                "result_address_2": In(address),
                "write_address_3": In(address),
                "lanes_3": In(width),  # those that are written
                "result_3": Out(word),
                "loaded": In(word),  # goes to write_address_3, between products
                "load_stored": In(width),
                "load_result": In(width),
            }
        )

    def elaborate(self, platform: Any) -> Any:
        m, width, bits = Module(), self._width, self._bits
        m.submodules.stored = stored = memory.Memory(shape=bits * width, depth=self._depth, init=[])
        m.submodules.result = result = memory.Memory(shape=16 * width, depth=self._depth, init=[])
        stored_writer = stored.write_port(granularity=bits)
        result_writer = result.write_port(granularity=16)
        # The next step may add to the same word, so a read sees the write of its own cycle.
        stored_reader = stored.read_port()
        result_reader = result.read_port(transparent_for=[result_writer])
        m.d.comb += [stored_reader.addr.eq(self.stored_address_0), result_reader.addr.eq(self.result_address_2)]

        products = [Signal(16, name=f"product_{i}", reset_less=True) for i in range(width)]
        weight = stored_reader.data.word_select(self.lane_1, bits)
        for i, product in enumerate(products):
            s = Mux(self.along, stored_reader.data.word_select(i, bits), weight)
            m.d.sync += product.eq(s.as_signed() * self.a_1[i].as_signed())

        total = Signal(16)
        updated = []
        m.d.comb += [total.eq(tree(products)), self.result_3.eq(result_reader.data)]
        for i, product in enumerate(products):
            term = Signal(16, name=f"term_{i}", reset_less=True)
            m.d.sync += term.eq(Mux(self.along, total, product))
            updated.append((self.result_3[i] + Mux(self.subtract, ~term, term) + self.subtract)[:16])

        m.d.comb += [
            stored_writer.addr.eq(self.write_address_3),
            stored_writer.data.eq(Cat(entry[:bits] for entry in self.loaded)),
            stored_writer.en.eq(self.load_stored),
            result_writer.addr.eq(self.write_address_3),
            result_writer.data.eq(Mux(self.load_result.any(), self.loaded.as_value(), Cat(updated))),
            result_writer.en.eq(self.load_result | self.lanes_3),
        ]
        return m
