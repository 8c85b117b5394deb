"""This module connects the matrix unit and its feeder to the core's datapath, through streams of eight entries."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import exact_log2

from frodolab.hardware.design import BOTH, LARGEST_N, Design
from frodolab.hardware.rtl.engine import feeder_of
from frodolab.hardware.rtl.kem.layouts import GROUP_BYTES, GROUPS, LEVEL, STEP, Length, Source
from frodolab.hardware.rtl.layouts import Mode, uses_a
from frodolab.hardware.rtl.storage import WIPE, Kind, Ram
from frodolab.hardware.rtl.unit import MatrixUnit
from frodolab.hardware.rtl.width_converter import WidthConverter
from frodolab.params import NBAR

_AHEAD = 4  # groups of the result that are read ahead, just enough for one in every cycle


class Products(wiring.Component):
    """Products wraps the matrix unit and its feeder, so that their operands and results move in groups of 8 entries.

    Every product starts from zero and is computed modulo 2^16. Once started, it runs beside the steps of the datapath.

    Ports:
        level (in): The parameters of the security level, of which only `n` is used. It is sampled in the cycle of
            `rewind`, in the transfer on `product`, and in the cycle after that.
        step (in): The current step, which selects the order of `results`. Hold it from the cycle before `rewind`
            until the last group is taken.
        rewind (in): A one-cycle pulse makes `stored` and `results` start again at their first entries. It discards the
            results that have been read ahead, and does not disturb a product.
        seed (in): seedA. It is sampled in the cycle after the transfer on `product`, if the mode uses A.
        aes (in): Chooses AES instead of SHAKE, if the design has both. Hold it throughout a product.
        product (in, stream): The mode of a product to start. `ready` is high whenever no product is under way.
            Leave a cycle between the last transfer on `stored` and this one.
        stored (in, stream): The stored 8 × n matrix, row by row. It waits while a product is under way. A group is
            written in 8 / `design.width` cycles, and `ready` is high only in the last, so hold the payload until then.
        lines (in, stream): The streamed operand of a product without A, at up to one group per cycle. Two groups are
            buffered, and then `ready` follows the unit. Send just as many as the product needs, and none in a product
            with A.
        results (out, stream): The result memory, column by column if the step's source is `COLUMNS`, or else row by
            row. Rows have n entries, or, if the step's length is `SMALL`, the eight from column 8 × `origin` on.
            Reading starts in the cycle after `rewind`, or as soon as no product is under way, and does not stop at the
            end of the matrix. It takes 8 / `design.width` cycles for a group of a row, and `design.turns` for a column.
            A group is valid three cycles after its last read.
        generating (out): High from the second cycle after a product with A starts until the feeder could accept
            another matrix, including the cycles in which the feeder is stalled.
        multiplying (out): High in each cycle in which the multipliers start to work on a word.
        wipe (in): The sweep that overwrites every memory with zeros, while this component is held in reset and the
            payloads of `stored` and `lines` are zero.
    """

    level: In(LEVEL)
    step: In(STEP)
    rewind: In(1)
    seed: In(8 * GROUP_BYTES)
    aes: In(1)
    product: In(stream.Signature(Mode))
    stored: In(GROUPS)
    lines: In(GROUPS)
    results: Out(GROUPS)
    generating: Out(1)
    multiplying: Out(1)
    wipe: In(WIPE)

    def __init__(self, design: Design) -> None:
        self._design, self._parts = design, NBAR // design.width  # words of the unit in a group
        super().__init__()

    def elaborate(self, platform: Any) -> Any:
        m = Module()
        m.submodules.unit = unit = MatrixUnit(self._design, registered=True)
        m.submodules.feeder = feeder = feeder_of(self._design)
        new, started = unit.product.payload, self.product.valid & self.product.ready
        m.d.comb += [new.mode.eq(self.product.payload), new.n.eq(self.level.n), new.q_bits.eq(16), unit.from_zero.eq(1)]
        m.d.comb += [unit.product.valid.eq(self.product.valid), self.product.ready.eq(unit.product.ready)]
        m.d.comb += [feeder.matrix.payload.n.eq(self.level.n), feeder.matrix.payload.seed.eq(self.seed)]
        m.d.sync += feeder.matrix.valid.eq(started & uses_a(self.product.payload))
        m.d.comb += [self.generating.eq(~feeder.matrix.ready), self.multiplying.eq(unit.working)]
        m.d.comb += unit.wipe.eq(self.wipe)
        if self._design.feeder == BOTH:
            m.d.comb += feeder.aes.eq(self.aes)
        self._connect_lines(m, unit, feeder)
        self._store(m, unit)
        self._read(m, unit)
        return m

    def _connect_lines(self, m: Any, unit: MatrixUnit, feeder: Any) -> None:
        """Merge the feeder's output and the port `lines` into the unit's input. Only one of them has data at a time."""
        m.submodules.converter = converter = WidthConverter(8 * GROUP_BYTES, 1)
        m.d.comb += [converter.given.payload.pieces.eq(self.lines.payload), converter.given.payload.count.eq(1)]
        m.d.comb += [converter.given.valid.eq(self.lines.valid), self.lines.ready.eq(converter.given.ready)]
        ours, generated = converter.beats, feeder.beats
        m.d.comb += unit.lines.payload.eq(Mux(generated.valid, generated.payload.as_value(), ours.payload.as_value()))
        m.d.comb += unit.lines.valid.eq(ours.valid | generated.valid)
        m.d.comb += [ours.ready.eq(unit.lines.ready), generated.ready.eq(unit.lines.ready)]

    def _walk(self, m: Any, name: str, advances: Any, first: Any, last: Any) -> tuple[Any, Any]:
        """Return the row and word counters of a row-major scan, in which each row has the words `first` to `last`."""
        row, word = Signal(range(NBAR), name=f"{name}_row"), Signal(range(LARGEST_N), name=f"{name}_word")
        last_word = Signal(range(LARGEST_N), name=f"{name}_last_word")
        with m.If(self.rewind):
            m.d.sync += [row.eq(0), word.eq(first), last_word.eq(last)]
        with m.Elif(advances & (word == last_word)):
            m.d.sync += [row.eq(row + 1), word.eq(first)]
        with m.Elif(advances):
            m.d.sync += word.eq(word + 1)
        return row, word

    def _last_word(self) -> Any:
        return (self.level.n >> exact_log2(self._design.width)) - 1

    def _store(self, m: Any, unit: MatrixUnit) -> None:
        """Write the groups of `stored` to the unit's stored matrix, one word per cycle, through a register."""
        write, writing = unit.write, self.stored.valid & ~unit.busy
        row, word = self._walk(m, "stored", writing, 0, self._last_word())
        part = word[: exact_log2(self._parts)]
        m.d.comb += self.stored.ready.eq(~unit.busy & part.all())
        m.d.sync += [write.valid.eq(writing), write.payload.place.row.eq(row), write.payload.place.word.eq(word)]
        m.d.sync += write.payload.entries.eq(self.stored.payload.word_select(part, 16 * self._design.width))
        m.d.sync += write.payload.mask.eq(-1)

    def _read(self, m: Any, unit: MatrixUnit) -> None:
        """Read the unit's result memory, and assemble its words into the groups of `results`.

        A read cannot be stalled once it is issued, so it is issued only if a queue has room for its group.
        """
        design = self._design
        by_columns = Signal()
        m.d.sync += by_columns.eq(self.step.source == Source.COLUMNS)
        owed = Signal(range(_AHEAD + 1))  # the groups that have been read, but not yet taken
        reading = Signal()
        m.d.comb += reading.eq(~unit.busy & ~owed[-1])

        is_small, first = self.step.length == Length.SMALL, self.step.origin[0] * self._parts
        row, word = self._walk(m, "result", reading, first, Mux(is_small, first + self._parts - 1, self._last_word()))
        turn = Signal(exact_log2(design.turns))  # with one bank, a column takes eight reads
        column = Signal(range(LARGEST_N))
        with m.If(self.rewind | reading):
            m.d.sync += Cat(turn, column).eq(Mux(self.rewind, 0, Cat(turn, column) + 1))
        m.d.comb += [unit.read.row.eq(Mux(by_columns, turn, row)), unit.read_lane.eq(column)]
        m.d.comb += unit.read.word.eq(Mux(by_columns, column >> exact_log2(design.width), word))

        arriving = Signal(2)  # one bit for each cycle of a read
        complete = Signal(2)
        earlier = Signal(8 * GROUP_BYTES)
        group = Signal(8 * GROUP_BYTES)
        completes = reading & Mux(by_columns, turn.all(), word[: exact_log2(self._parts)].all())
        m.d.sync += [arriving.eq(Cat(reading, arriving)), complete.eq(Cat(completes, complete))]
        as_column, as_row = (Cat(earlier[len(new) :], new) for new in (unit.column.as_value(), unit.result.as_value()))
        m.d.comb += group.eq(Mux(by_columns, as_column, as_row))
        with m.If(arriving[-1]):
            m.d.sync += earlier.eq(group)
        self._queue(m, group, complete[-1])
        with m.If(completes != (self.results.valid & self.results.ready)):
            m.d.sync += owed.eq(Mux(completes, owed + 1, owed - 1))
        with m.If(self.rewind):
            m.d.sync += [owed.eq(0), complete.eq(0)]

    def _queue(self, m: Any, group: Any, arrives: Any) -> None:
        """Add the queue that offers each `group` that `arrives` on `results`.

        In reset, `group` is a row modulo a q of 1, so the sweep writes zeros.
        """
        m.submodules.queue = queue = Ram(Kind.REGISTER_FILE, _AHEAD, 8 * GROUP_BYTES)
        head = Signal(range(2 * _AHEAD))
        tail = Signal(range(2 * _AHEAD))
        m.d.comb += [queue.write.eq(arrives), queue.write_address.eq(tail), queue.written.eq(group)]
        m.d.comb += [queue.wipe.eq(self.wipe), queue.read_address.eq(head)]
        m.d.comb += [self.results.valid.eq(head != tail), self.results.payload.eq(queue.read_data)]
        with m.If(arrives):
            m.d.sync += tail.eq(tail + 1)
        with m.If(self.results.valid & self.results.ready):
            m.d.sync += head.eq(head + 1)
        with m.If(self.rewind):
            m.d.sync += [head.eq(0), tail.eq(0)]
