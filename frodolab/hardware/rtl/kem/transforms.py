"""The conveyor's middle: from bytes to entries, with a second operand, and back to bytes. Each takes a cycle."""

from collections.abc import Callable, Sequence
from typing import Any

from amaranth import Array, Cat, Module, Mux, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from frodolab.hardware.rtl.kem import coding
from frodolab.hardware.rtl.kem.layouts import CHUNK, GROUP_BYTES, LEVEL, STEP, After, Before, Combine
from frodolab.hardware.rtl.sampler import Sampler
from frodolab.params import NBAR, Params


class Transforms(wiring.Component):
    """`sizes` has a set of each size."""

    def __init__(self, sizes: Sequence[Params]) -> None:
        self._sizes = sizes
        super().__init__(
            {
                "level": In(LEVEL),
                "step": In(STEP),
                "rejected": In(1),
                "given": In(stream.Signature(CHUNK)),
                "operand": In(stream.Signature(8 * GROUP_BYTES)),
                "result": Out(stream.Signature(CHUNK)),
                "empty": Out(1),
            }
        )

    def elaborate(self, platform: Any) -> Any:
        m = Module()
        raw = Signal(CHUNK, reset_less=True)
        entries = Signal(CHUNK, reset_less=True)
        combined = Signal(CHUNK, reset_less=True)
        result = Signal(CHUNK, reset_less=True)
        valid = Signal(4)  # of those four
        advancing = Signal()
        needs_operand = valid[1] & (self.step.combine != Combine.NOTHING)
        can_leave = ~valid[3] | self.result.ready
        m.d.comb += [
            advancing.eq(can_leave & (~needs_operand | self.operand.valid)),
            self.given.ready.eq(advancing),
            self.operand.ready.eq(can_leave & needs_operand),
            self.result.valid.eq(valid[3]),
            self.result.payload.eq(result),
            self.empty.eq(valid == 0),
        ]
        stages = self.given.payload, self._before(m, raw), self._combined(m, entries), self._after(m, combined)
        with m.If(advancing):
            m.d.sync += [to.eq(value) for to, value in zip((raw, entries, combined, result), stages, strict=True)]
            m.d.sync += valid.eq(Cat(self.given.valid, valid))
        with m.Elif(can_leave):
            m.d.sync += valid[3].eq(0)
        return m

    def _for_the_size(self, function: Callable[[Params, Any], Any], data: Any) -> Any:
        return Array(function(p, data) for p in self._sizes)[self.level.size]

    def _before(self, m: Any, raw: Any) -> Any:
        m.submodules.sampler = sampler = Sampler(NBAR)
        m.d.comb += [sampler.table.eq(self.level.table), sampler.words.eq(raw.data)]
        as_entries = Signal(CHUNK)
        m.d.comb += as_entries.count.eq(GROUP_BYTES)
        with m.Switch(self.step.before):
            with m.Case(Before.UNPACK):
                m.d.comb += as_entries.data.eq(self._for_the_size(coding.unpacked, raw.data))
            with m.Case(Before.ENCODE):
                m.d.comb += as_entries.data.eq(self._for_the_size(coding.encoded, raw.data))
            with m.Case(Before.SAMPLE):
                m.d.comb += as_entries.data.eq(sampler.samples)
            with m.Default():
                m.d.comb += as_entries.eq(raw)
        return as_entries

    def _combined(self, m: Any, entries: Any) -> Any:
        """Each way is a sum of two terms, of which one may be zero."""
        combine, replaces = self.step.combine, (self.step.combine == Combine.REPLACE_IF_REJECTED) & self.rejected
        subtracts = combine == Combine.SUBTRACT_FROM
        first = Signal(8 * GROUP_BYTES)
        second = Signal(8 * GROUP_BYTES)
        m.d.comb += first.eq(Mux(replaces, 0, Mux(subtracts, ~entries.data, entries.data)))
        m.d.comb += second.eq(Mux(replaces | subtracts | (combine == Combine.ADD), self.operand.payload, 0))
        sums = ((first.word_select(i, 16) + second.word_select(i, 16) + subtracts)[:16] for i in range(NBAR))
        return Cat(*sums, entries.count)

    def _after(self, m: Any, combined: Any) -> Any:
        as_bytes = Signal(CHUNK)
        with m.Switch(self.step.after):
            with m.Case(After.PACK):
                m.d.comb += as_bytes.data.eq(self._for_the_size(coding.packed, combined.data))
                m.d.comb += as_bytes.count.eq(self.level.D)
            with m.Case(After.DECODE):
                m.d.comb += as_bytes.data.eq(self._for_the_size(coding.decoded, combined.data))
                m.d.comb += as_bytes.count.eq(self.level.B)
            with m.Default():
                m.d.comb += as_bytes.eq(combined)
        return as_bytes
