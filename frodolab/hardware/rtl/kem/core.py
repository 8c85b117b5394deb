"""This module describes the top level of the KEM core, which runs KeyGen, Encaps and Decaps on streams of bytes."""

from collections.abc import Sequence
from typing import Any

from amaranth import Cat, Module, ResetInserter, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from frodolab.hardware.design import BOTH, Design
from frodolab.hardware.rtl import rows
from frodolab.hardware.rtl.kem.controller import Controller
from frodolab.hardware.rtl.kem.datapath import Datapath
from frodolab.hardware.rtl.kem.layouts import ACTIVITY, COMMAND, COMMAND_WITH_FEEDER, WORDS, After, Before, Phase
from frodolab.hardware.rtl.kem.memories import rows_for
from frodolab.hardware.rtl.kem.products import Products
from frodolab.hardware.rtl.kem.programs import memory_sizes
from frodolab.hardware.rtl.kem.sponge import Sponge
from frodolab.hardware.rtl.storage import WIPE
from frodolab.params import SIZES, Params, lookup

STANDARD_SETS = tuple((lookup(f"FrodoKEM-{n}-AES"), lookup(f"eFrodoKEM-{n}-AES")) for n in SIZES)


class Core(wiring.Component):
    """A Core runs a whole KeyGen, Encaps or Decaps: give it a command, send the inputs, and take the outputs.

    `sets` holds the salted and the ephemeral parameter set of each size, among which a command chooses. It also
    chooses the generator of A, if `design` has both. No output but the payload of `output` depends on data.

    After each operation, and after a reset in any cycle, the core clears itself: it holds all but the controller in
    reset, and writes zeros to every RAM. The registers without a reset then take their values from those.

    Ports:
        command (in, stream): Starts an operation. Its `operation`, `size` (an index into `sets`), `ephemeral`, `masked`
            and, with both feeders, `aes` are sampled in the transfer. `ready` is high while `phase` is `IDLE`, once the
            core has cleared itself.
        input (in, stream): The operation's inputs, eight bytes in each transfer, the first in the lowest bits. KeyGen
            takes s, seedSE and z; Encaps takes pk, mu and any salt; Decaps takes, if masked, a fresh random seed of 32
            bytes, and then sk and ct. `ready` first rises four cycles after the command, falls between fields, and
            stays low after the last byte that is needed. The sender may wait in any cycle.
        output (out, stream): The operation's outputs, in the format of `input`: pk and sk, or ct and ss, or ss. It is
            valid only in the phase `UNLOADING`, with gaps between fields, and the receiver may wait in any cycle. The
            payload is zero in every cycle in which `valid` is low.
        error (out): High if the latest command was undefined, and so did nothing: an unknown operation or size, or
            masking outside Decaps. It is updated in the cycle after each command.
        phase (out): `LOADING` from the cycle after a defined command, then `COMPUTING`, then `UNLOADING`. It returns to
            `IDLE` three cycles after the last transfer on `output`.
        activity (out): One bit for each of generating A, multiplying, hashing, sampling and packing, from bit 0 on. A
            bit is high if that work went on in the cycle before. Packing includes Unpack, Encode and Decode.
    """

    def __init__(self, design: Design, sets: Sequence[tuple[Params, Params]] = STANDARD_SETS) -> None:
        self._design, self._sets = design, sets
        command = stream.Signature(COMMAND_WITH_FEEDER if design.feeder == BOTH else COMMAND)
        streams = {"command": In(command), "input": In(WORDS), "output": Out(WORDS)}
        super().__init__({**streams, "error": Out(1), "phase": Out(Phase), "activity": Out(ACTIVITY)})

    def elaborate(self, platform: Any) -> Any:
        m, sizes = Module(), [salted for salted, _ in self._sets]
        deepest = max(rows_for(max(memory_sizes(max(p.n for p in sizes)))), self._design.depth, rows.DEPTH)
        m.submodules.controller = controller = Controller(self._sets, deepest)
        datapath, sponge, products = Datapath(sizes), Sponge(self._design.hash_rounds), Products(self._design)
        cleared: dict[str, Any] = {"datapath": datapath, "sponge": sponge, "products": products}
        # These two reach the whole core, so they get registers that need not lie beside the controller.
        clearing = Signal(init=1)
        wipe = Signal(WIPE)
        m.d.sync += [clearing.eq(controller.clearing), wipe.eq(controller.wipe)]
        for name, part in cleared.items():
            m.submodules[name] = ResetInserter(clearing)(part)
            m.d.comb += part.wipe.eq(wipe)
        step = controller.step

        m.d.comb += [
            controller.command.payload.eq(self.command.payload),
            controller.command.valid.eq(self.command.valid),
        ]
        m.d.comb += self.command.ready.eq(controller.command.ready)
        if self._design.feeder == BOTH:
            with m.If(self.command.valid & self.command.ready):
                m.d.sync += products.aes.eq(self.command.payload.aes)
        wiring.connect(m, wiring.flipped(self.input), datapath.input)
        wiring.connect(m, datapath.output, wiring.flipped(self.output))
        m.d.comb += [self.error.eq(controller.error), self.phase.eq(controller.phase)]

        m.d.comb += [datapath.level.eq(controller.level), datapath.step.eq(step), datapath.length.eq(controller.length)]
        m.d.comb += [datapath.start.eq(controller.start), controller.moved.eq(datapath.moved)]

        wiring.connect(m, datapath.absorbed, sponge.absorbed)
        wiring.connect(m, sponge.squeezed, datapath.squeezed)
        m.d.comb += [sponge.shake128.eq(controller.level.shake128), sponge.wanted.eq(datapath.count)]
        m.d.sync += sponge.restart.eq(controller.start & step.new_hash | controller.clearing)
        m.d.comb += sponge.finish.eq(controller.end & step.end_hash)

        wiring.connect(m, controller.product, products.product)
        wiring.connect(m, datapath.stored, products.stored)
        wiring.connect(m, datapath.lines, products.lines)
        wiring.connect(m, products.results, datapath.results)
        m.d.comb += [products.level.eq(controller.level), products.step.eq(step)]
        m.d.comb += [products.rewind.eq(controller.start), products.seed.eq(datapath.seed)]

        samples = step.before == Before.SAMPLE
        codes = (step.before == Before.UNPACK) | (step.before == Before.ENCODE) | (step.after != After.NOTHING)
        busy = {
            "generating": products.generating,
            "multiplying": products.multiplying,
            "hashing": sponge.permuting,
            "sampling": datapath.moving & samples,
            "packing": datapath.moving & codes,
        }
        m.d.sync += self.activity.eq(Cat(busy[name] for name, _ in ACTIVITY))
        return m
