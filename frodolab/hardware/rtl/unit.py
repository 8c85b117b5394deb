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
    of the control depends on an entry. `hold` keeps it from working.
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
        m.d.sync += a_1.eq(memories.words.payload)
        for index, bank in enumerate(banks):
            m.submodules[f"bank_{index}"] = bank
            m.d.comb += bank.a_1.eq(a_1)
            self._connect_steps(m, sequencer, bank)
            self._connect_writes(m, bank, index)
        self._connect_result(m, banks, sequencer.current.q_bits)
        return m

    def _connect_control(self, m: Any, sequencer: Sequencer, memories: RowMemories) -> None:
        wiring.connect(m, wiring.flipped(self.product), sequencer.product)
        wiring.connect(m, wiring.flipped(self.lines), memories.beats)
        new = self.product.payload  # B passes through the row memories as eight rows of n entries, like B'
        fillings = Mux(layouts.uses_a(new.mode), new.n, Mux(new.mode == Mode.BS_MASKED, 2 * NBAR, NBAR))
        m.d.comb += [
            memories.start.eq(self.product.valid & self.product.ready),
            memories.rows.eq(fillings),
            memories.n.eq(sequencer.current.n),
            memories.words.ready.eq(sequencer.word_ready),
            sequencer.word_valid.eq(memories.words.valid),
            sequencer.hold.eq(self.hold),
            self.busy.eq(sequencer.busy),
            self.working.eq(sequencer.working),
            self.write.ready.eq(~sequencer.busy),
        ]

    def _connect_steps(self, m: Any, sequencer: Sequencer, bank: Bank) -> None:
        """Between products, the addresses are those of the ports `read` and `write`."""
        second, third, written = sequencer.step_2, sequencer.step_3, self.write.payload.place
        m.d.comb += [
            bank.along.eq(sequencer.along),
            bank.subtract.eq(sequencer.subtract),
            bank.stored_address_0.eq(sequencer.stored_address_0),
            bank.lane_1.eq(sequencer.step_1.lane),
            bank.result_address_2.eq(Mux(self.busy, second.result_address, self._address(self.read))),
            bank.write_address_3.eq(Mux(self.busy, third.result_address, self._address(written))),
            bank.lanes_3.eq(Mux(third.valid, Mux(sequencer.along, 1 << third.lane, -1), 0)),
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
        m.d.sync += read_bank.eq(self._bank_of(self.read))
        results = Array(bank.result_3.as_value() for bank in banks)
        below_q = Cat(q_bits > bit for bit in range(16))
        m.d.comb += self.result.eq(results[read_bank] & below_q.replicate(self._design.width))

    def _bank_of(self, place: Any) -> Any:
        return place.row[exact_log2(self._design.turns) :]

    def _address(self, place: Any) -> Any:
        return Cat(place.row[: exact_log2(self._design.turns)], place.word)
