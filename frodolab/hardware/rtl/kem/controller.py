"""This module describes the core's controller, which takes a command and issues the steps of its program in turn."""

import itertools
from collections.abc import Sequence
from typing import Any

from amaranth import Array, Cat, Const, Module, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from frodolab.hardware.design import TABLES
from frodolab.hardware.rtl.kem.layouts import ADDRESS, COMMAND, LEVEL, STEP, Phase
from frodolab.hardware.rtl.kem.programs import bytes_of, programs
from frodolab.hardware.rtl.layouts import Mode
from frodolab.hardware.rtl.storage import WIPE, Rom
from frodolab.params import Params

_FLUSH = 16  # cycles after the sweep, in which the zeros pass from the RAMs through the registers behind them


def _level(size: int, p: Params) -> Any:
    """Return the constant on the port `level` for the parameter set that a command's `size` selects."""
    table = 1 + TABLES.index(p.table)
    return LEVEL.const({"size": size, "n": p.n, "D": p.D, "B": p.B, "table": table, "shake128": p.shake == 128})


class Controller(wiring.Component):
    """A Controller runs the program of KeyGen, Encaps or Decaps from a ROM, one step at a time. It never sees data.

    `sets` holds a pair for each size: the salted and the ephemeral parameter set. `deepest` is the number of words
    in the core's deepest RAM.

    Ports:
        command (in, stream): Starts an operation. The payload is sampled in the transfer. `ready` is high whenever
            `phase` is `IDLE` and `clearing` is low.
        error (out): High if the latest command was undefined, and so started nothing: an unknown operation or size, or
            masking outside Decaps. It is updated in the cycle after each command.
        phase (out): `LOADING` from the cycle after a defined command, then the phase of the current `step`, and `IDLE`
            from the cycle after the last step's `end`.
        level (out): The parameters of the command's security level. They are valid from the cycle after a defined
            command until the next command.
        step (out): The current step. It changes two cycles after the command or the previous step's `end`, which is at
            least one cycle before `start`.
        length (out): The number of bytes that the step takes from its source. It follows `step` by one cycle, so it is
            valid by `start`.
        product (out, stream): The mode of the product that the step starts, if it starts one. It is valid from the
            first cycle of `step`, and `start` waits for the transfer.
        start (out): A one-cycle pulse that starts the step. It comes one cycle after `step` changes, or, if the step
            starts a product, one cycle after the transfer on `product`.
        moved (in): High when the datapath has finished the step and is empty again. It is sampled from the cycle after
            `start` until it is high.
        end (out): A one-cycle pulse in the cycle after `moved` is sampled high. `step` is still that of the step that
            has ended.
        clearing (out): High for `deepest` + 17 cycles after a reset, and from the cycle after the last step's `end`.
        wipe (out): Counts through the `deepest` addresses, from the second cycle of `clearing` on.
    """

    command: In(stream.Signature(COMMAND))
    error: Out(1)
    phase: Out(Phase)
    level: Out(LEVEL)
    step: Out(STEP)
    length: Out(ADDRESS)
    product: Out(stream.Signature(Mode))
    start: Out(1)
    moved: In(1)
    end: Out(1)
    clearing: Out(1, init=1)
    wipe: Out(WIPE)

    def __init__(self, sets: Sequence[tuple[Params, Params]], deepest: int) -> None:
        self._sets, self._deepest = sets, deepest
        self._programs = programs(max(p.n for p, _ in sets))
        super().__init__()

    def elaborate(self, platform: Any) -> Any:
        m, steps = Module(), list(itertools.chain(*self._programs.values()))
        position = Signal(range(len(steps)))
        ephemeral = Signal()
        m.submodules.steps = table = Rom("steps", STEP.size, [STEP.const(step).as_bits() for step in steps])
        m.d.comb += [table.addresses.eq(position), self.product.payload.eq(self.step.mode)]
        fetched = STEP(table.words[0])
        length = self._length(m, ephemeral)

        with m.FSM():
            with m.State("CLEARING"):
                self._sweep(m)
            with m.State("IDLE"):
                m.d.comb += self.command.ready.eq(1)
                with m.If(self.command.valid):
                    self._accept(m, position, ephemeral)
            with m.State("FETCH"):
                m.d.sync += [self.step.eq(fetched), self.phase.eq(fetched.phase)]
                m.d.sync += self.product.valid.eq(fetched.multiplies)
                m.next = "MEASURE"
            with m.State("MEASURE"):
                m.d.sync += self.length.eq(length)
                with m.If(~self.product.valid | self.product.ready):
                    m.d.sync += [self.product.valid.eq(0), self.start.eq(1)]
                    m.next = "START"
            with m.State("START"):
                m.d.sync += self.start.eq(0)
                m.next = "MOVE"
            with m.State("MOVE"), m.If(self.moved):
                m.next = "END"
            with m.State("END"):
                m.d.comb += self.end.eq(1)
                m.d.sync += position.eq(position + 1)
                m.next = "FETCH"
                with m.If(self.step.last):
                    m.d.sync += [self.phase.eq(Phase.IDLE), self.clearing.eq(1)]
                    m.next = "CLEARING"
        return m

    def _sweep(self, m: Any) -> None:
        """Count through the addresses on `wipe` and the cycles after them, and then become idle."""
        count = Signal(range(self._deepest + _FLUSH + 1))
        m.d.sync += [count.eq(count + 1), self.wipe.address.eq(count), self.wipe.active.eq(count < self._deepest)]
        with m.If(count == self._deepest + _FLUSH):
            m.d.sync += [count.eq(0), self.clearing.eq(0)]
            m.next = "IDLE"

    def _accept(self, m: Any, position: Any, ephemeral: Any) -> None:
        """Register the command's parameters, and jump to its program, or set `error` if it has none."""
        command, first = self.command.payload, 0
        levels = [_level(size, p) for size, (p, _) in enumerate(self._sets)]
        m.d.sync += [self.error.eq(1), ephemeral.eq(command.ephemeral)]
        m.d.sync += self.level.eq(Array(Const.cast(level) for level in levels)[command.size])
        for (operation, masked), steps in self._programs.items():
            is_selected = (command.operation == operation.value) & (command.masked == masked)
            with m.If(is_selected & (command.size < len(levels))):
                m.d.sync += [self.error.eq(0), position.eq(first), self.phase.eq(Phase.LOADING)]
                m.next = "FETCH"
            first += len(steps)

    def _length(self, m: Any, ephemeral: Any) -> Any:
        """Add the ROM of lengths, and return the current step's length in bytes for the command's parameter set."""
        kinds = 2 ** len(self.step.length.as_value())
        by_number = [{kind.value: size for kind, size in bytes_of(p).items()} for pair in self._sets for p in pair]
        lengths = [each.get(number, 0) for each in by_number for number in range(kinds)]
        m.submodules.lengths = table = Rom("lengths", ADDRESS, lengths)
        m.d.comb += table.addresses.eq(Cat(self.step.length, ephemeral, self.level.size))
        return table.words[0]
