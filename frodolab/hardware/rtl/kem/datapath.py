"""This module describes the core's datapath, which moves data from a source through the transforms to the sinks."""

from collections.abc import Sequence
from typing import Any

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from frodolab.hardware.rtl.kem import layouts
from frodolab.hardware.rtl.kem.layouts import GROUP_BYTES, STREAM_BYTES, Before, Source
from frodolab.hardware.rtl.kem.memories import Store, exceeds
from frodolab.hardware.rtl.kem.programs import memory_sizes
from frodolab.hardware.rtl.kem.transforms import Transforms
from frodolab.hardware.rtl.storage import WIPE
from frodolab.params import Params


class Datapath(wiring.Component):
    """A Datapath carries out one of the controller's steps at a time, at up to one chunk of 16 bytes per cycle.

    The datapath owns two memories: one of bytes for keys and ciphertexts, and one of entries for the second operand.
    `sizes` holds a parameter set of each size.

    A chunk reaches the step's sinks five cycles after it leaves the source, plus any stalls. The whole pipeline stalls
    while a sink is not ready. The second operand is just in time for the earliest chunk. A stream transfers only
    during a step that names it as the source or as a sink. All payloads have their first byte in the lowest bits.

    Ports:
        level (in): The parameters of the security level. Hold them for as long as `step`.
        step (in): The step to carry out. Hold it from the cycle before `start` until `moved` is high again.
        length (in): The number of bytes to take from the source, which may be zero. It is sampled in the cycle of
            `start`.
        start (in): A one-cycle pulse starts the step. Pulse it only once `moved` has been high for a cycle. The first
            chunk can leave a stream one cycle later, and the memory of bytes four cycles later.
        moved (out): High when nothing is left to take and the pipeline is empty. It is low from the cycle after
            `start`, unless `length` is zero, and rises in the cycle after the last chunk reaches its sinks.
        moving (out): High in each cycle in which a chunk reaches its sinks. It depends combinationally on the sink's
            `ready`.
        input (in, stream): The source `INPUT`: the core's input, eight bytes in each transfer.
        count (out): The number of bytes in the next chunk from the source, or zero if none is left. It is updated in
            the cycle after `start` and after each chunk is taken.
        squeezed (in, stream): The source `HASH`: the sponge's output. Each transfer takes `count` bytes, which come
            in the cycle after it.
        results (in, stream): The sources `ROWS` and `COLUMNS`: the matrix unit's result, eight entries in each
            transfer.
        output (out, stream): The sink `output`: the core's output, eight bytes in each transfer. The payload is zero
            whenever `valid` is low.
        absorbed (out, stream): The sink `hash`: chunks for the sponge, each with its number of bytes.
        stored (out, stream): The sink `stored`: the matrix unit's stored matrix, eight entries in each transfer.
        lines (out, stream): The sink `lines`: the matrix unit's streamed operand, eight entries in each transfer.
        seed (out): The sink `seed`: a register for seedA. It is valid from the cycle after a chunk reaches it, until
            the next one does.
        wipe (in): The sweep that overwrites both memories with zeros, while the datapath is held in reset.
    """

    level: In(layouts.LEVEL)
    step: In(layouts.STEP)
    length: In(layouts.ADDRESS)
    start: In(1)
    moved: Out(1)
    moving: Out(1)
    input: In(layouts.WORDS)
    count: Out(layouts.COUNT)
    squeezed: In(layouts.GROUPS)
    results: In(layouts.GROUPS)
    output: Out(layouts.WORDS)
    absorbed: Out(layouts.CHUNKS)
    stored: Out(layouts.GROUPS)
    lines: Out(layouts.GROUPS)
    seed: Out(8 * GROUP_BYTES)
    wipe: In(WIPE)

    def __init__(self, sizes: Sequence[Params]) -> None:
        self._sizes = sizes
        super().__init__()

    def elaborate(self, platform: Any) -> Any:
        m, step = Module(), self.step
        bytes_size, entries_size = memory_sizes(max(p.n for p in self._sizes))
        m.submodules.bytes = octets = Store(bytes_size, 1)
        m.submodules.entries = entries = Store(entries_size, STREAM_BYTES)
        m.submodules.transforms = transforms = Transforms(self._sizes)
        stride = self._stride(m)
        for store in (octets, entries):
            m.d.comb += [store.rewind.eq(self.start), store.target.eq(step.target), store.wipe.eq(self.wipe)]
        m.d.comb += entries.origin.eq(step.operand)
        m.d.sync += entries.stride.eq(Mux(step.source == Source.INPUT, STREAM_BYTES, GROUP_BYTES))
        m.d.comb += octets.origin.eq(Mux(step.sinks.compare, step.target, step.origin))
        m.d.sync += octets.stride.eq(Mux(step.sinks.compare, self.level.D, stride))
        m.d.comb += [
            transforms.level.eq(self.level),
            transforms.step.eq(step),
            transforms.hashed.eq(self.squeezed.payload),
        ]
        wiring.connect(m, entries.offered, transforms.operand)
        self._take(m, transforms.given, octets.offered, stride)
        self._give(m, transforms.result, octets, entries)
        self._compare(m, transforms, octets.offered)
        m.d.comb += self.moved.eq((self.count == 0) & transforms.empty)
        return m

    def _stride(self, m: Any) -> Any:
        """Return a register with the number of source bytes in a full chunk. It follows `step` by one cycle."""
        stride = Signal(layouts.COUNT)
        with m.If((self.step.source == Source.INPUT) | self.step.sinks.output):
            m.d.sync += stride.eq(STREAM_BYTES)
        with m.Elif(self.step.before == Before.UNPACK):
            m.d.sync += stride.eq(self.level.D)
        with m.Elif(self.step.before == Before.ENCODE):
            m.d.sync += stride.eq(self.level.B)
        with m.Else():
            m.d.sync += stride.eq(GROUP_BYTES)
        return stride

    def _take(self, m: Any, given: Any, from_memory: Any, stride: Any) -> None:
        """Connect the step's source to the transforms, and count down the bytes that are left to take."""
        left = Signal(layouts.ADDRESS)  # the bytes left to take after the next `count`
        sources = {
            (Source.INPUT,): self.input,
            (Source.BYTES,): from_memory,
            (Source.HASH,): self.squeezed,
            (Source.ROWS, Source.COLUMNS): self.results,
        }
        # The bit of the step's source is high while `count` is not zero. The last bit is for a constant.
        wanted = Signal(len(sources) + 1)
        chosen = [self.step.source.as_value().matches(*kinds) for kinds in (*sources, (Source.CONSTANT,))]
        m.d.comb += [given.payload.count.eq(self.count), given.payload.data.eq(self.step.origin)]
        m.d.comb += given.valid.eq((wanted & Cat(*(source.valid for source in sources.values()), 1)).any())
        for index, source in enumerate(sources.values()):
            m.d.comb += source.ready.eq(wanted[index] & given.ready)
            if source is not self.squeezed:  # its data come a cycle late, past the first register
                with m.If(chosen[index]):
                    m.d.comb += given.payload.data.eq(source.payload)
        with m.If(self.start | given.valid & given.ready):
            rest = Mux(self.start, self.length, left)
            is_short = (rest[len(stride) :] == 0) & (rest[: len(stride)] < stride)
            m.d.sync += [self.count.eq(Mux(is_short, rest, stride)), left.eq(Mux(is_short, 0, rest - stride))]
            m.d.sync += wanted.eq(Mux(rest != 0, Cat(chosen), 0))

    def _give(self, m: Any, result: Any, octets: Store, entries: Store) -> None:
        """Connect the transforms to the step's sinks.

        A chunk goes to all its sinks in the same cycle, so a step may have at most one sink that can stall it.
        """
        sinks, data = self.step.sinks, result.payload.data
        streams = {"output": self.output, "hash": self.absorbed, "stored": self.stored, "lines": self.lines}
        for name, sink in streams.items():
            m.d.comb += sink.payload.eq(result.payload if name == "hash" else data)
            m.d.comb += sink.valid.eq(sinks[name] & result.valid)
        with m.If(~sinks.output):
            m.d.comb += self.output.payload.eq(0)
        with m.If(sinks.compare & result.valid):
            m.d.comb += octets.offered.ready.eq(1)
        readies = {name: sink.ready for name, sink in streams.items()} | {"compare": octets.offered.valid}
        m.d.comb += result.ready.eq(Cat(~sinks[name] | ready for name, ready in readies.items()).all())
        m.d.comb += self.moving.eq(result.valid & result.ready)

        # The memories lie far from the sinks that stall, so they are written a cycle later.
        written = Signal(layouts.CHUNK)
        m.d.sync += written.eq(result.payload)
        m.d.sync += [octets.write.eq(self.moving & sinks.bytes), entries.write.eq(self.moving & sinks.entries)]
        m.d.comb += [octets.written.eq(written), entries.written.eq(written)]
        with m.If(result.valid & sinks.seed):
            m.d.sync += self.seed.eq(data)

    def _compare(self, m: Any, transforms: Transforms, received: Any) -> None:
        """Set `rejected` if a recomputed chunk differs from the received ciphertext. Only a reset clears it."""
        chunk = transforms.result.payload
        differs = Cat(
            exceeds(chunk.count, i) & (chunk.data.word_select(i, 8) != received.payload.word_select(i, 8))
            for i in range(GROUP_BYTES)
        )
        differed = Signal(GROUP_BYTES)
        m.d.sync += differed.eq(Mux(self.step.sinks.compare & transforms.result.valid & received.valid, differs, 0))
        m.d.sync += transforms.rejected.eq(transforms.rejected | differed.any())
