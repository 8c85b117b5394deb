"""The matrix unit: T multipliers, for all the products of FrodoKEM."""

from typing import Any

from amaranth import Array, Cat, Module, Mux, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import exact_log2

from frodolab.hardware.design import Design
from frodolab.hardware.rtl import layouts
from frodolab.hardware.rtl.bank import Bank
from frodolab.hardware.rtl.layouts import ENTRIES, PRODUCT, Mode
from frodolab.hardware.rtl.rows import RowMemories
from frodolab.hardware.rtl.sequencer import Sequencer
from frodolab.params import NBAR


class MatrixUnit(wiring.Component):
    """While it is not `busy`, it takes writes and a product, and `result` follows `read` by a cycle, modulo q.

    During a product it takes the lines' entries, and makes a step in each cycle in which it is `working`. No signal
    of the control depends on an entry. `hold` keeps it from working. With `afresh`, a product starts from zero.
    `column` has the entry `read_lane` of the word that each bank has read.
    """

    def __init__(self, design: Design) -> None:
        self._design = design
        super().__init__(
            {
                "product": In(stream.Signature(PRODUCT)),
                "write": In(stream.Signature(layouts.write(design.width))),
                "lines": In(stream.Signature(ENTRIES)),
                "read": In(layouts.place(design.width)),
                "result": Out(data.ArrayLayout(16, design.width)),
                "read_lane": In(exact_log2(design.width)),
                "column": Out(data.ArrayLayout(16, design.rows)),
                "afresh": In(1),
                "hold": In(1),
                "busy": Out(1),
                "working": Out(1),
            }
        )

    def elaborate(self, platform: Any) -> Any:
        m, design = Module(), self._design
        m.submodules.sequencer = sequencer = Sequencer(design)
        m.submodules.rows = memories = RowMemories(design.width)
        banks = [Bank(design.width, design.depth, design.narrow) for _ in range(design.rows)]
        self._connect_control(m, sequencer, memories)

        a_1 = Signal(memories.words.payload.shape(), reset_less=True)
        a_2 = Signal(data.ArrayLayout(16, design.width), reset_less=True)
        a_3 = Signal.like(a_2)
        m.d.sync += [a_1.eq(memories.words.payload), a_2.eq(a_1.beat.word_select(a_1.part, 16 * design.width))]
        m.d.sync += [late.eq(Mux(sequencer.subtract, -early, early)) for early, late in zip(a_2, a_3, strict=True)]
        for index, bank in enumerate(banks):
            m.submodules[f"bank_{index}"] = bank
            m.d.comb += bank.a_3.eq(a_3)
            self._connect_steps(m, sequencer, bank)
            self._connect_writes(m, bank, index)
        self._connect_result(m, banks, sequencer.q_bits)
        return m

    def _connect_control(self, m: Any, sequencer: Sequencer, memories: RowMemories) -> None:
        wiring.connect(m, wiring.flipped(self.product), sequencer.product)
        wiring.connect(m, wiring.flipped(self.lines), memories.beats)
        new = self.product.payload  # B passes through the row memories as eight rows of n entries, like B'
        fillings = Mux(layouts.uses_a(new.mode), new.n, Mux(new.mode == Mode.BS_MASKED, 2 * NBAR, NBAR))
        m.d.comb += [
            memories.start.eq(self.product.valid & self.product.ready),
            memories.rows.eq(fillings),
            memories.n.eq(new.n),
            memories.words.ready.eq(sequencer.word_ready),
            sequencer.word_valid.eq(memories.words.valid),
            sequencer.hold.eq(self.hold),
            self.busy.eq(sequencer.busy),
            self.working.eq(sequencer.working),
            self.write.ready.eq(~sequencer.busy),
        ]

    def _connect_steps(self, m: Any, sequencer: Sequencer, bank: Bank) -> None:
        """Between products, the addresses are those of the ports `read` and `write`."""
        second, fifth, written = sequencer.step_2, sequencer.step_5, self.write.payload.place
        m.d.comb += [
            bank.along.eq(sequencer.along),
            bank.stored_address_0.eq(sequencer.stored_address_0),
            bank.lane_2.eq(sequencer.step_2.lane),
            bank.result_address_2.eq(Mux(self.busy, second.result_address, self._address(self.read))),
            bank.follows_4.eq(sequencer.follows_4),
            bank.write_address_5.eq(Mux(self.busy, fifth.result_address, self._address(written))),
            bank.lanes_5.eq(sequencer.lanes_5),
            bank.afresh_4.eq(Mux(self.afresh, sequencer.first_lanes_4, 0)),
        ]

    def _connect_writes(self, m: Any, bank: Bank, index: int) -> None:
        write = self.write.payload
        chosen = self.write.valid & self.write.ready & (self._bank_of(write.place) == index)
        m.d.comb += [
            bank.loaded.eq(write.entries),
            bank.load_stored.eq(Mux(chosen & ~write.to_result, write.mask, 0)),
            bank.load_result.eq(Mux(chosen & write.to_result, write.mask, 0)),
        ]

    def _connect_result(self, m: Any, banks: list[Bank], q_bits: Any) -> None:
        read_bank = Signal(range(len(banks)))
        lane = Signal.like(self.read_lane)
        m.d.sync += [read_bank.eq(self._bank_of(self.read)), lane.eq(self.read_lane)]
        m.d.comb += self.column.eq(Cat(bank.result_3.as_value().word_select(lane, 16) for bank in banks))
        results = Array(bank.result_3.as_value() for bank in banks)
        below_q = Cat(q_bits > bit for bit in range(16))
        m.d.comb += self.result.eq(results[read_bank] & below_q.replicate(self._design.width))

    def _bank_of(self, place: Any) -> Any:
        return place.row[exact_log2(self._design.turns) :]

    def _address(self, place: Any) -> Any:
        return Cat(place.row[: exact_log2(self._design.turns)], place.word)
