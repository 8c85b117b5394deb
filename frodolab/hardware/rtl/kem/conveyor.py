"""Carries out a step: from its source, through the transforms, to its sinks."""

from collections.abc import Sequence
from typing import Any

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from frodolab.hardware.rtl.kem.layouts import (
    ADDRESS,
    CHUNK,
    COUNT,
    GROUP_BYTES,
    LEVEL,
    STEP,
    STREAM_BYTES,
    Before,
    Phase,
    Source,
)
from frodolab.hardware.rtl.kem.memories import Store
from frodolab.hardware.rtl.kem.programs import BYTES_SIZE, ENTRIES_SIZE
from frodolab.hardware.rtl.kem.transforms import Transforms
from frodolab.params import Params

_GROUPS = stream.Signature(8 * GROUP_BYTES)


class Conveyor(wiring.Component):
    """It owns two memories: one of bytes for keys and ciphertexts, and one of entries for the second operand."""

    def __init__(self, sizes: Sequence[Params]) -> None:
        self._sizes = sizes
        super().__init__(
            {
                "level": In(LEVEL),
                "step": In(STEP),
                "length": In(ADDRESS),
                "start": In(1),
                "moved": Out(1),
                "moving": Out(1),  # a chunk arrives in this cycle
                "input": In(stream.Signature(8 * STREAM_BYTES)),
                "count": Out(COUNT),  # the bytes that it takes next
                "squeezed": In(_GROUPS),
                "results": In(_GROUPS),
                "output": Out(stream.Signature(8 * STREAM_BYTES)),
                "absorbed": Out(stream.Signature(CHUNK)),
                "stored": Out(_GROUPS),
                "lines": Out(_GROUPS),
                "seed": Out(8 * GROUP_BYTES),
            }
        )

    def elaborate(self, platform: Any) -> Any:
        m, step = Module(), self.step
        m.submodules.bytes = octets = Store(BYTES_SIZE, 1)
        m.submodules.entries = entries = Store(ENTRIES_SIZE, STREAM_BYTES)
        m.submodules.transforms = transforms = Transforms(self._sizes)
        stride = self._stride(m)
        for store in (octets, entries):
            m.d.comb += [store.rewind.eq(self.start), store.target.eq(step.target)]
            m.d.comb += store.written.eq(transforms.result.payload)
        m.d.comb += [entries.origin.eq(step.operand), entries.stride.eq(GROUP_BYTES)]
        m.d.comb += octets.origin.eq(Mux(step.sinks.compare, step.target, step.origin))
        m.d.comb += octets.stride.eq(Mux(step.sinks.compare, self.level.D, stride))
        m.d.comb += [transforms.level.eq(self.level), transforms.step.eq(step)]
        wiring.connect(m, entries.offered, transforms.operand)
        self._take(m, transforms.given, octets.offered, stride)
        self._give(m, transforms.result, octets, entries)
        self._compare(m, transforms, octets.offered)
        m.d.comb += self.moved.eq((self.count == 0) & transforms.empty)
        return m

    def _stride(self, m: Any) -> Any:
        stride = Signal(COUNT)
        with m.If(self.step.phase != Phase.COMPUTING):
            m.d.sync += stride.eq(STREAM_BYTES)
        with m.Elif(self.step.before == Before.UNPACK):
            m.d.sync += stride.eq(self.level.D)
        with m.Elif(self.step.before == Before.ENCODE):
            m.d.sync += stride.eq(self.level.B)
        with m.Else():
            m.d.sync += stride.eq(GROUP_BYTES)
        return stride

    def _take(self, m: Any, given: Any, from_memory: Any, stride: Any) -> None:
        left = Signal(ADDRESS)  # beyond the next `count`
        wanted = self.count != 0
        sources = {
            (Source.INPUT,): self.input,
            (Source.BYTES,): from_memory,
            (Source.HASH,): self.squeezed,
            (Source.ROWS, Source.COLUMNS): self.results,
        }
        m.d.comb += given.payload.count.eq(self.count)
        with m.Switch(self.step.source):
            for kinds, source in sources.items():
                with m.Case(*kinds):
                    m.d.comb += [given.valid.eq(wanted & source.valid), given.payload.data.eq(source.payload)]
                    m.d.comb += source.ready.eq(wanted & given.ready)
            with m.Default():
                m.d.comb += [given.valid.eq(wanted), given.payload.data.eq(self.step.origin)]
        with m.If(self.start | given.valid & given.ready):
            rest = Mux(self.start, self.length, left)
            m.d.sync += [self.count.eq(Mux(rest < stride, rest, stride)), left.eq(Mux(rest < stride, 0, rest - stride))]

    def _give(self, m: Any, result: Any, octets: Store, entries: Store) -> None:
        """A chunk goes to all its sinks in one cycle. A step has at most one that can make it wait."""
        sinks, data = self.step.sinks, result.payload.data
        m.d.comb += [result.ready.eq(1), self.moving.eq(result.valid & result.ready)]
        for name, sink in {
            "output": self.output,
            "hash": self.absorbed,
            "stored": self.stored,
            "lines": self.lines,
        }.items():
            m.d.comb += sink.payload.eq(result.payload if name == "hash" else data)
            with m.If(sinks[name]):
                m.d.comb += [sink.valid.eq(result.valid), result.ready.eq(sink.ready)]
        # Stages without a valid chunk hold what the source last offered, which may be a secret beyond the field.
        with m.If(~self.output.valid):
            m.d.comb += self.output.payload.eq(0)
        with m.If(sinks.compare):
            m.d.comb += [result.ready.eq(octets.offered.valid), octets.offered.ready.eq(result.valid)]
        m.d.comb += [octets.write.eq(self.moving & sinks.bytes), entries.write.eq(self.moving & sinks.entries)]
        with m.If(self.moving & sinks.seed):
            m.d.sync += self.seed.eq(data)

    def _compare(self, m: Any, transforms: Transforms, received: Any) -> None:
        chunk = transforms.result.payload
        differs = Cat(
            (chunk.count > i) & (chunk.data.word_select(i, 8) != received.payload.word_select(i, 8))
            for i in range(GROUP_BYTES)
        )
        with m.If(self.step.phase == Phase.LOADING):
            m.d.sync += transforms.rejected.eq(0)
        with m.Elif(self.moving & self.step.sinks.compare):
            m.d.sync += transforms.rejected.eq(transforms.rejected | differs.any())
