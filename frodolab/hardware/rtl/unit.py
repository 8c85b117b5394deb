"""The matrix unit: T multipliers, for all the products of FrodoKEM."""

from typing import Any

from amaranth import Array, Cat, Module, Mux, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import exact_log2

from frodolab.hardware.design import LARGEST_N, Design
from frodolab.hardware.rtl import layouts
from frodolab.hardware.rtl.bank import Bank
from frodolab.hardware.rtl.layouts import ENTRIES, PRODUCT, SIZE, Mode
from frodolab.hardware.rtl.rows import RowMemories
from frodolab.params import NBAR


class MatrixUnit(wiring.Component):
    """While it is not `busy`, it takes writes and a product, and `result` follows `read` by a cycle, modulo q.

    During a product it takes the lines' entries, and makes a step in each cycle in which it is `working`. No signal
    of the control depends on an entry. `hold` keeps it from working.
    """

    def __init__(self, design: Design) -> None:
        self._design, width = design, design.width
        streams = {"product": PRODUCT, "write": layouts.write(width), "lines": ENTRIES}
        super().__init__(
            {name: In(stream.Signature(payload)) for name, payload in streams.items()}
            | {"read": In(layouts.place(width)), "result": Out(data.ArrayLayout(16, width))}
            | {"hold": In(1), "busy": Out(1), "working": Out(1)}
        )

    def elaborate(self, platform: Any) -> Any:
        m, (rows, width) = Module(), (self._design.rows, self._design.width)
        turns = NBAR // rows  # with one multiplier, the eight rows take turns in one bank
        lane_bits, turn_bits = exact_log2(width), exact_log2(turns)
        depth = turns * LARGEST_N // width
        m.submodules.rows = memories = RowMemories(width)
        banks = [Bank(width, depth, self._design.narrow) for _ in range(rows)]
        for index, bank in enumerate(banks):
            m.submodules[f"bank_{index}"] = bank

        # The sequence: for each line, for each word of it, for each turn.
        current = Signal(PRODUCT)
        running = Signal()
        line = Signal(SIZE)
        word = Signal(range(LARGEST_N // width))
        turn = Signal(turn_bits)
        mode, words = current.mode, memories.words
        subtract = (mode == Mode.BS) | (mode == Mode.BS_MASKED)
        along = subtract | (mode == Mode.AS)
        lines = Mux(mode == Mode.BS, NBAR, Mux(mode == Mode.BS_MASKED, 2 * NBAR, current.n))
        length = Mux(mode == Mode.SB, NBAR, current.n)
        wiring.connect(m, wiring.flipped(self.lines), memories.beats)
        m.d.comb += [memories.n.eq(current.n), self.product.ready.eq(~self.busy), self.write.ready.eq(~self.busy)]
        m.d.comb += [self.working.eq(running & words.valid & ~self.hold), words.ready.eq(self.working & turn.all())]
        with m.If(self.product.valid & self.product.ready):
            new = self.product.payload  # B passes through the row memories as eight rows of n entries, like B'
            fillings = Mux(layouts.uses_a(new.mode), new.n, Mux(new.mode == Mode.BS_MASKED, 2 * NBAR, NBAR))
            m.d.comb += [memories.start.eq(1), memories.rows.eq(fillings)]
            m.d.sync += [current.eq(new), running.eq(1)]
        with m.If(self.working):
            m.d.sync += turn.eq(turn + 1)
        with m.If(words.ready):
            m.d.sync += word.eq(word + 1)
            with m.If(word + 1 == length >> lane_bits):
                m.d.sync += [word.eq(0), line.eq(line + 1)]
                with m.If(line + 1 == lines):
                    m.d.sync += [line.eq(0), running.eq(0)]

        # Along the lines, a word of S meets the line's word, and their sum goes to the line's entry of the result.
        # Across them, the line's entry of S meets the line's word, and the products go to a word of the result.
        by_line, by_word = Cat(turn, line[lane_bits:]), Cat(turn, word)
        step = data.StructLayout({"valid": 1, "address": range(depth), "lane": lane_bits})
        first, second, third = (Signal(step, name=f"step_{i}") for i in (1, 2, 3))
        a = Signal(words.payload.shape(), reset_less=True)
        m.d.sync += [first.valid.eq(self.working), first.address.eq(Mux(along, by_line, by_word)), first.lane.eq(line)]
        m.d.sync += [a.eq(words.payload), second.eq(first), third.eq(second)]
        m.d.comb += self.busy.eq(running | first.valid | second.valid | third.valid)

        write = self.write.payload
        read_bank = Signal(range(rows))

        def address(place: Any) -> Any:
            return Cat(place.row[:turn_bits], place.word)

        for index, bank in enumerate(banks):
            chosen = self.write.valid & self.write.ready & (write.place.row[turn_bits:] == index)
            m.d.comb += [
                bank.along.eq(along),
                bank.subtract.eq(subtract),
                bank.stored_address_0.eq(Mux(along, by_word, by_line)),
                bank.a_1.eq(a),
                bank.lane_1.eq(first.lane),
                bank.result_address_2.eq(Mux(self.busy, second.address, address(self.read))),
                bank.write_address_3.eq(Mux(self.busy, third.address, address(write.place))),
                bank.lanes_3.eq(Mux(third.valid, Mux(along, 1 << third.lane, -1), 0)),
                bank.loaded.eq(write.entries),
                bank.load_stored.eq(Mux(chosen & ~write.to_result, write.mask, 0)),
                bank.load_result.eq(Mux(chosen & write.to_result, write.mask, 0)),
            ]
        below_q = Cat(current.q_bits > bit for bit in range(16))
        m.d.sync += read_bank.eq(self.read.row[turn_bits:])
        results = Array(bank.result_3.as_value() for bank in banks)
        m.d.comb += self.result.eq(results[read_bank] & below_q.replicate(width))
        return m
