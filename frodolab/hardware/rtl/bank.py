"""The datapath for one row of the stored matrix: its memories, its multipliers and its adder tree."""

from collections.abc import Sequence
from typing import Any

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from frodolab.hardware.rtl.block_ram import block_ram, read

NARROW_BITS = 5  # samples lie between -12 and 12


def tree(terms: Sequence[Any]) -> Any:
    """The sum modulo 2^16, through log2 levels of adders."""
    half = len(terms) // 2
    return (tree(terms[:half]) + tree(terms[half:]))[:16] if half else terms[0]


class Bank(wiring.Component):
    """A step takes six cycles: read S, register it, pick its entries, multiply, sum, and add and write.

    A port's digit says in which of them it is used. A block RAM takes most of a cycle, so each feeds only a register.
    The steps of all banks are the same, so the unit keeps their control in one pipeline.
    """

    def __init__(self, width: int, depth: int, narrow: bool) -> None:
        self._width, self._depth, self._bits = width, depth, NARROW_BITS if narrow else 16
        word, address, lane = data.ArrayLayout(16, width), range(depth), range(width)
        super().__init__(
            {
                "along": In(1),  # sums run along the lines, not across them
                "stored_address_0": In(address),
                "lane_2": In(lane),
                "a_3": In(word),
                "result_address_2": In(address),
                "result_3": Out(word),
                "follows_4": In(3),  # which of the three steps before it had not written the same word yet
                "write_address_5": In(address),
                "lanes_5": In(width),  # those that are written
                "afresh_4": In(width),  # the lanes that start from zero
                "loaded": In(word),  # goes to write_address_5, between products
                "load_stored": In(width),
                "load_result": In(width),
            }
        )

    def elaborate(self, platform: Any) -> Any:
        m = Module()
        products = self._multiply(m, self._stored(m))
        total = Signal(16)
        terms = Signal(data.ArrayLayout(16, self._width), reset_less=True)
        m.d.comb += total.eq(tree(products))
        m.d.sync += terms.eq(Cat(Mux(self.along, total, each) for each in products))
        self._accumulate(m, terms)
        return m

    def _stored(self, m: Any) -> Any:
        m.submodules.stored = stored = block_ram(self._bits * self._width, self._depth)
        stored_writer = stored.write_port(granularity=self._bits)
        m.d.comb += [
            stored_writer.addr.eq(self.write_address_5),
            stored_writer.data.eq(Cat(entry[: self._bits] for entry in self.loaded)),
            stored_writer.en.eq(self.load_stored),
        ]
        stored_2 = Signal(self._bits * self._width, reset_less=True)
        m.d.sync += stored_2.eq(read(m, stored, "stored_1", self.stored_address_0))
        return stored_2

    def _multiply(self, m: Any, stored_2: Any) -> list[Any]:
        weight, products = stored_2.word_select(self.lane_2, self._bits), []
        for i in range(self._width):
            s = Signal(self._bits, name=f"s_{i}", reset_less=True)
            products.append(Signal(16, name=f"product_{i}", reset_less=True))
            m.d.sync += s.eq(Mux(self.along, stored_2.word_select(i, self._bits), weight))
            m.d.sync += products[i].eq(s.as_signed() * self.a_3[i].as_signed())
        return products

    def _accumulate(self, m: Any, terms: Any) -> None:
        m.submodules.result = result = block_ram(16 * self._width, self._depth)
        result_writer = result.write_port(granularity=16)
        fetched_3 = read(m, result, "fetched_3", self.result_address_2)
        fetched_4 = Signal.like(fetched_3)
        written = Signal.like(fetched_3)
        written_before = Signal.like(fetched_3)
        before = Signal(terms.shape(), reset_less=True)
        after = Signal(terms.shape())
        for i in range(self._width):
            m.d.comb += after[i].eq(Mux(self.lanes_5[i], before[i] + terms[i], before[i]))
        older = Mux(self.follows_4[1], written, Mux(self.follows_4[2], written_before, fetched_4))
        kept = Cat((~afresh).replicate(16) for afresh in self.afresh_4)
        m.d.sync += before.eq(Mux(self.follows_4[0], after.as_value(), older) & kept)
        m.d.sync += [fetched_4.eq(fetched_3), written.eq(after), written_before.eq(written)]
        m.d.comb += [
            self.result_3.eq(fetched_3),
            result_writer.addr.eq(self.write_address_5),
            result_writer.data.eq(Mux(self.lanes_5.any(), after.as_value(), self.loaded.as_value())),
            result_writer.en.eq(self.load_result | self.lanes_5),
        ]
