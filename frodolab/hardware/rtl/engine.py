"""The matrix unit with its feeder and its sampler, for a controller of one's own."""

from typing import Any

from amaranth import Module, Mux, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from frodolab.hardware.design import Design
from frodolab.hardware.rtl import layouts
from frodolab.hardware.rtl.aes import AesCore, AesFeeder
from frodolab.hardware.rtl.layouts import COMMAND, ENTRIES
from frodolab.hardware.rtl.sampler import Sampler
from frodolab.hardware.rtl.shake import ShakeCore, ShakeFeeder
from frodolab.hardware.rtl.unit import MatrixUnit


def core_of(design: Design) -> Any:
    return ShakeCore(design.rounds) if design.feeder == "shake" else AesCore()


def feeder_of(design: Design) -> Any:
    return ShakeFeeder(design.rounds) if design.feeder == "shake" else AesFeeder()


class Engine(wiring.Component):
    """Load the matrices, give a command, send the `operand` unless the product is with A, and read when not `busy`.

    `result` answers the `read` of the cycle before. It is zero if the engine was busy in that cycle, and from a reset
    until the next command. `hold_feeder` and `hold_unit` pause either side of the row memories.
    """

    def __init__(self, design: Design) -> None:
        self._design, width = design, design.width
        super().__init__(
            {
                "load": In(stream.Signature(layouts.load(width))),
                "command": In(stream.Signature(COMMAND)),
                "operand": In(stream.Signature(ENTRIES)),
                "read": In(layouts.place(width)),
                "result": Out(data.ArrayLayout(16, width)),
                "hold_feeder": In(1),
                "hold_unit": In(1),
                "busy": Out(1),
                "working": Out(1),
            }
        )

    def elaborate(self, platform: Any) -> Any:
        m = Module()
        m.submodules.unit = unit = MatrixUnit(self._design)
        m.submodules.feeder = feeder = feeder_of(self._design)
        m.submodules.sampler = sampler = Sampler(self._design.width)
        m.d.comb += [self.busy.eq(unit.busy), self.working.eq(unit.working), unit.hold.eq(self.hold_unit)]

        # During a product, the unit's result shows its partial sums, whose differences give S away.
        result_valid = Signal()
        m.d.sync += result_valid.eq(~unit.busy)
        m.d.comb += [unit.read.eq(self.read), self.result.eq(Mux(result_valid, unit.result.as_value(), 0))]

        load = self.load.payload
        m.d.comb += [sampler.table.eq(load.table), sampler.words.eq(load.write.entries)]
        m.d.comb += [unit.write.payload.eq(load.write), unit.write.payload.entries.eq(sampler.samples)]
        m.d.comb += [unit.write.valid.eq(self.load.valid), self.load.ready.eq(unit.write.ready)]

        # The unit is busy until it has had all of A, so a feeder is always ready when the unit is.
        product = self.command.payload.product
        generated = Signal()
        m.d.comb += [unit.product.payload.eq(product), unit.product.valid.eq(self.command.valid)]
        m.d.comb += [feeder.matrix.payload.n.eq(product.n), feeder.matrix.payload.seed.eq(self.command.payload.seed)]
        m.d.comb += self.command.ready.eq(unit.product.ready)
        with m.If(self.command.valid & self.command.ready):
            m.d.comb += feeder.matrix.valid.eq(layouts.uses_a(product.mode))
            m.d.sync += generated.eq(feeder.matrix.valid)

        from_feeder, from_outside = generated & ~self.hold_feeder, ~generated
        m.d.comb += [
            unit.lines.payload.eq(Mux(generated, feeder.beats.payload.as_value(), self.operand.payload.as_value())),
            unit.lines.valid.eq(from_feeder & feeder.beats.valid | from_outside & self.operand.valid),
            feeder.beats.ready.eq(from_feeder & unit.lines.ready),
            self.operand.ready.eq(from_outside & unit.lines.ready),
        ]
        return m
