"""The control of the matrix unit."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import exact_log2

from frodolab.hardware.design import LARGEST_N, Design
from frodolab.hardware.rtl.layouts import PRODUCT, SIZE, Mode
from frodolab.params import NBAR


class Sequencer(wiring.Component):
    """Steps through a product: for each line, for each word of it, for each turn. It never sees an entry.

    A port's digit says in which cycle of a step it holds, as in `Bank`.
    """

    def __init__(self, design: Design) -> None:
        self._design = design
        step = data.StructLayout({"valid": 1, "result_address": range(design.depth), "lane": exact_log2(design.width)})
        super().__init__(
            {
                "product": In(stream.Signature(PRODUCT)),
                "hold": In(1),
                "word_valid": In(1),  # the row memories offer a word of a line
                "word_ready": Out(1),
                "busy": Out(1),
                "working": Out(1),  # a step starts in this cycle
                "current": Out(PRODUCT),
                "along": Out(1),  # sums run along the lines, not across them
                "subtract": Out(1),
                "stored_address_0": Out(range(design.depth)),
                "step_1": Out(step),
                "step_2": Out(step),
                "step_3": Out(step),
            }
        )

    def elaborate(self, platform: Any) -> Any:
        m, design, mode = Module(), self._design, self.current.mode
        lane_bits = exact_log2(design.width)
        line = Signal(SIZE)
        word = Signal(range(LARGEST_N // design.width))
        turn = Signal(exact_log2(design.turns))
        lines = Mux(mode == Mode.BS, NBAR, Mux(mode == Mode.BS_MASKED, 2 * NBAR, self.current.n))
        words = Mux(mode == Mode.SB, NBAR, self.current.n) >> lane_bits
        is_last_word, is_last_line = word + 1 == words, line + 1 == lines

        with m.FSM() as machine:
            with m.State("IDLE"), m.If(self.product.valid):
                m.d.sync += self.current.eq(self.product.payload)
                m.next = "STEPPING"
            with m.State("STEPPING"), m.If(self.word_ready & is_last_word & is_last_line):
                m.next = "DRAINING"
            with m.State("DRAINING"), m.If(~self.step_1.valid & ~self.step_2.valid):
                m.next = "IDLE"
        m.d.comb += [
            self.product.ready.eq(machine.ongoing("IDLE")),
            self.busy.eq(~machine.ongoing("IDLE")),
            self.working.eq(machine.ongoing("STEPPING") & self.word_valid & ~self.hold),
            self.word_ready.eq(self.working & turn.all()),
        ]

        with m.If(self.working):
            m.d.sync += turn.eq(turn + 1)
        with m.If(self.word_ready):
            m.d.sync += word.eq(Mux(is_last_word, 0, word + 1))
            with m.If(is_last_word):
                m.d.sync += line.eq(Mux(is_last_line, 0, line + 1))

        # Along the lines, a word of S meets the line's word, and their sum goes to the line's entry of the result.
        # Across them, the line's entry of S meets the line's word, and the products go to a word of the result.
        by_line, by_word = Cat(turn, line[lane_bits:]), Cat(turn, word)
        m.d.comb += [
            self.subtract.eq((mode == Mode.BS) | (mode == Mode.BS_MASKED)),
            self.along.eq(self.subtract | (mode == Mode.AS)),
            self.stored_address_0.eq(Mux(self.along, by_word, by_line)),
        ]
        m.d.sync += [
            self.step_1.valid.eq(self.working),
            self.step_1.result_address.eq(Mux(self.along, by_line, by_word)),
            self.step_1.lane.eq(line),
            self.step_2.eq(self.step_1),
            self.step_3.eq(self.step_2),
        ]
        return m
