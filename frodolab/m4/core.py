"""One call on the emulated core: what it wrote, what it cost, or where and why it failed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import unicorn
from unicorn import arm_const

from frodolab.errors import CheckError
from frodolab.m4 import timing
from frodolab.m4.board import CCM, FLASH, SRAM
from frodolab.m4.instructions import Access, Instruction, decode
from frodolab.m4.probe import Probe, register
from frodolab.m4.toolchain import Image

_RETURN = FLASH.stop - 2
_GAP = 64  # between operands
_PRESERVED = [f"r{i}" for i in range(4, 12)] + [f"s{i}" for i in range(16, 32)]
_EXCEPTIONS = {1: "an undefined instruction", 2: "a supervisor call", 7: "a breakpoint"}
_LEAVES_THUMB = "a jump to an even address, which asks for the ARM state that this core lacks"


@dataclass(frozen=True)
class Outcome:
    out: bytes
    instructions: int
    generate_cycles: int
    multiply_cycles: int
    stack_bytes: int


class _Call:
    """The first operand is the result, and the only one that may be written."""

    def __init__(self, image: Image, operands: Sequence[bytes], limit: int) -> None:
        self.image, self.limit = image, limit
        self.stack_top = SRAM.stop - image.static_bytes
        self.cause: str | None = None
        # With UC_MODE_MCLASS, unicorn would give a Cortex-M33.
        self.uc: Any = unicorn.Uc(unicorn.UC_ARCH_ARM, unicorn.UC_MODE_THUMB)
        self.uc.ctl_set_cpu_model(arm_const.UC_CPU_ARM_CORTEX_M4)
        self.out = self._load(operands)
        self.registers = {name: 0xC0DE_0000 + index for index, name in enumerate(_PRESERVED)} | {"sp": self.stack_top}
        for name, value in (self.registers | {"lr": _RETURN | 1}).items():
            self.uc.reg_write(register(name), value)
        self.probe = Probe(
            self.uc,
            self._accesses(),
            pc=image.entry,
            next_pc=image.entry,
            limit=limit,
            lowest_stack=self.stack_top,
            out_start=self.out.start,
            out_stop=self.out.stop,
        )
        self.uc.hook_add(unicorn.UC_HOOK_MEM_INVALID, self._on_bad_access)
        self.uc.hook_add(unicorn.UC_HOOK_INTR, self._on_exception)

    def at(self, pc: int) -> Instruction:
        return decode(self.image.code_at(pc))

    def _accesses(self) -> Iterator[tuple[int, Access]]:
        """At every halfword, because constants lie between the instructions."""
        for pc in (pc for span in self.image.code for pc in span[::2]):
            if (access := self.at(pc).access) and access.base:
                yield pc, access

    def _load(self, operands: Sequence[bytes]) -> range:
        self.uc.mem_map(FLASH.start, len(FLASH), unicorn.UC_PROT_READ | unicorn.UC_PROT_EXEC)
        self.uc.mem_write(FLASH.start, b"\xde" * len(FLASH))  # undefined instructions, for code that runs off its end
        for bank in (CCM, SRAM):
            self.uc.mem_map(bank.start, len(bank), unicorn.UC_PROT_READ | unicorn.UC_PROT_WRITE)
            self.uc.mem_write(bank.start, np.random.default_rng(0).bytes(len(bank)))  # RAM does not start as zeros
        for address, content in self.image.segments.items():
            self.uc.mem_write(address, content)
        address = CCM.start + _GAP
        for index, operand in enumerate(operands):
            self.uc.mem_write(address, operand)
            self.uc.reg_write(register(f"r{index}"), address)
            address += len(operand) + _GAP
        return range(CCM.start + _GAP, CCM.start + _GAP + len(operands[0]))

    def _on_bad_access(self, uc: Any, kind: int, address: int, *_: Any) -> bool:
        writes = kind in (unicorn.UC_MEM_WRITE_UNMAPPED, unicorn.UC_MEM_WRITE_PROT)
        access = f"a {'write to' if writes else 'read of'} {address:#010x}"
        if kind in (unicorn.UC_MEM_FETCH_UNMAPPED, unicorn.UC_MEM_FETCH_PROT):
            cause = f"a jump to {address:#010x}, which is outside the flash"
        elif CCM.stop <= uc.reg_read(register("sp")) < SRAM.start + 256 and CCM.stop <= address < SRAM.start:
            room = self.stack_top - SRAM.start
            cause = f"the stack overruns RAM with {access}; the SRAM has {room:,} bytes for it"
        elif 0 <= address - SRAM.stop < len(SRAM) or 0 <= address - CCM.stop < len(CCM):
            cause = f"{access} overruns RAM"
        else:
            cause = f"{access}, {'which is in the flash' if address in FLASH else 'where there is no memory'}"
        self.cause = self.cause or cause
        return False

    def _on_exception(self, uc: Any, number: int, _: Any) -> None:
        self.cause = self.cause or _EXCEPTIONS.get(number, f"exception {number} of the emulator")
        uc.emu_stop()

    def run(self) -> None:
        stopped = None
        try:
            self.uc.emu_start(self.image.entry | 1, _RETURN)
        except unicorn.UcError:
            stopped = _EXCEPTIONS[1]
        thumb = self.uc.reg_read(register("xpsr")) >> 24 & 1
        self.cause = self.cause or (stopped if thumb else _LEAVES_THUMB)
        if fault := self._fault():
            pc, cause = fault
            raise CheckError(f"failed at {self.image.place(pc)}, `{decode(self.image.code_at(pc), pc).text}`: {cause}.")

    def _fault(self) -> tuple[int, str] | None:
        state = self.probe.state
        pc, address = int(state["pc"]), int(state["address"])
        if state["unaligned"]:  # unicorn lets most of these pass
            kind = "multiple" if self.at(pc).kind == "multiple" else "exclusive"
            return pc, f"an unaligned {kind} access to {address:#010x}, on which the core faults"
        if state["stray"]:
            ends = f"{self.out.start:#010x} to {self.out.stop - 1:#010x}"
            return pc, f"a write at {address:#010x}, which is not within out ({ends})"
        if self.cause:
            return pc, self.cause
        if state["time"] > self.limit:
            return pc, f"it never ends, or needs more than the limit of {self.limit:,} instructions"
        if self.uc.reg_read(register("pc")) != _RETURN:
            return pc, "it never ends, because it waits for an interrupt"
        if changed := [name for name, value in self.registers.items() if self.uc.reg_read(register(name)) != value]:
            return pc, f"it returns without restoring {', '.join(changed)}"
        return None

    def outcome(self) -> Outcome:
        slots = np.flatnonzero(self.probe.slots["executed"])
        counts = dict(zip((FLASH.start + 2 * slots).tolist(), self.probe.slots[slots].tolist(), strict=True))
        before = {pc + self.at(pc).size: self.at(pc) for pc in counts}
        instructions, spent = 0, {True: 0, False: 0}
        for pc, (executed, entered, left, penalty, *_) in counts.items():
            instruction, skipped, covered = self.at(pc), 0, pc
            for _ in range(instruction.covers):  # one whose condition fails is not seen, but takes its cycle
                covered += self.at(covered).size
                skipped += executed - counts.get(covered, [0])[0]
            left += pc == self.probe.state["pc"]  # the return
            in_line = (executed - entered) * timing.cycles(instruction, before.get(pc))
            after_jumps = entered * timing.cycles(instruction, None)
            refills = left * timing.REFILL if instruction.branches else 0
            spent[pc in self.image.generating] += in_line + after_jumps + refills + penalty + skipped
            instructions += executed + skipped
        out = bytes(self.uc.mem_read(self.out.start, len(self.out)))
        stack = self.stack_top - int(self.probe.state["lowest_stack"])
        return Outcome(out, instructions, int(spent[True]), int(spent[False]), stack)


def call(image: Image, operands: Sequence[bytes], limit: int) -> Outcome:
    """Call the image's function with the operands' addresses. A failure raises CheckError."""
    emulation = _Call(image, operands, limit)
    emulation.run()
    return emulation.outcome()
