"""The control of the matrix unit."""

import itertools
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
        fields = {"valid": 1, "result_address": range(design.depth), "lane": exact_log2(design.width), "is_first": 1}
        step = data.StructLayout(fields)
        super().__init__(
            {
                "product": In(stream.Signature(PRODUCT)),
                "hold": In(1),
                "word_valid": In(1),  # the row memories offer a word of a line
                "word_ready": Out(1),
                "busy": Out(1),
                "working": Out(1),  # a step starts in this cycle
                "q_bits": Out(PRODUCT["q_bits"].shape),
                "along": Out(1),  # sums run along the lines, not across them
                "subtract": Out(1),
                "stored_address_0": Out(range(design.depth)),
                "step_2": Out(step),
                "follows_4": Out(3),
                "first_lanes_4": Out(design.width),  # the entries of the result to which it is the first to add
                "step_5": Out(step),
                "lanes_5": Out(design.width),  # those to which it adds
            }
        )

    def elaborate(self, platform: Any) -> Any:
        m, design = Module(), self._design
        lane_bits = exact_log2(design.width)
        line = Signal(SIZE)
        word = Signal(range(LARGEST_N // design.width))
        turn = Signal(exact_log2(design.turns))
        last_line = Signal.like(line)
        last_word = Signal.like(word)
        steps = [Signal(self.step_2.shape(), name=f"step_in_{cycle}") for cycle in range(7)]
        is_last_word, is_last_line = word == last_word, line == last_line

        with m.FSM() as machine:
            with m.State("IDLE"), m.If(self.product.valid):
                self._accept(m, last_line, last_word)
                m.next = "STEPPING"
            with m.State("STEPPING"), m.If(self.word_ready & is_last_word & is_last_line):
                m.next = "DRAINING"
            with m.State("DRAINING"), m.If(~Cat(each.valid for each in steps[1:5]).any()):
                m.d.sync += self.busy.eq(0)
                m.next = "IDLE"
        m.d.comb += [
            self.product.ready.eq(~self.busy),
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
        m.d.comb += [self.stored_address_0.eq(Mux(self.along, by_word, by_line)), self.step_2.eq(steps[2])]
        m.d.comb += [
            steps[0].valid.eq(self.working),
            steps[0].result_address.eq(Mux(self.along, by_line, by_word)),
            steps[0].lane.eq(line),
            steps[0].is_first.eq(Mux(self.along, word == 0, line == 0)),
            self.step_5.eq(steps[5]),
        ]
        m.d.sync += [later.eq(earlier) for earlier, later in itertools.pairwise(steps)]
        same_word = (each.valid & (each.result_address == steps[3].result_address) for each in steps[4:])
        m.d.sync += [self.follows_4.eq(Cat(same_word)), self.lanes_5.eq(self._lanes(steps[4], steps[4].valid))]
        m.d.sync += self.first_lanes_4.eq(self._lanes(steps[3], steps[3].is_first))
        return m

    def _lanes(self, step: Any, wanted: Any) -> Any:
        return Mux(wanted, Mux(self.along, 1 << step.lane, -1), 0)

    def _accept(self, m: Any, last_line: Any, last_word: Any) -> None:
        new = self.product.payload
        subtracts = (new.mode == Mode.BS) | (new.mode == Mode.BS_MASKED)
        m.d.sync += [
            self.busy.eq(1),
            self.q_bits.eq(new.q_bits),
            self.subtract.eq(subtracts),
            self.along.eq(subtracts | (new.mode == Mode.AS)),
            last_line.eq(Mux(new.mode == Mode.BS, NBAR, Mux(new.mode == Mode.BS_MASKED, 2 * NBAR, new.n)) - 1),
            last_word.eq((Mux(new.mode == Mode.SB, NBAR, new.n) >> exact_log2(self._design.width)) - 1),
        ]
