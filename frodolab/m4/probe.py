"""A hook that sees every instruction. It is compiled: in Python, one product would take minutes.

It works out each address from the registers, because unicorn's hooks on memory are twenty times slower.
"""

import ctypes
import functools
from collections.abc import Iterable
from typing import Any

import numpy as np
from numba import carray, cfunc, config, types
from unicorn import UC_HOOK_CODE, Uc, UcError, arm_const
from unicorn.unicorn_py3.unicorn import uclib

from frodolab.errors import UnsupportedError
from frodolab.m4.board import CCM, FLASH, SRAM
from frodolab.m4.instructions import Access
from frodolab.simd.lock import compiling

_SLOT = np.dtype(
    [
        ("executed", "i8"),
        ("entered", "i8"),  # how often it did not follow the instruction before it in memory
        ("left", "i8"),  # how often the one after it did not follow
        ("penalty", "i8"),  # cycles for unaligned accesses
        *((name, "i4") for name in Access._fields),
    ],
    align=True,
)
_NUMBERS = "register", "time", "limit", "pc", "next_pc", "address", "lowest_stack", "out_start", "out_stop"
_STATE = np.dtype([(name, "i8") for name in (*_NUMBERS, "unaligned", "stray")])  # the last two say why it stopped
_HEAD = -(-_STATE.itemsize // _SLOT.itemsize)  # the state takes the place of the first slots
_SLOTS = _HEAD + len(FLASH) // 2
_FLASH_START, _CCM_START, _CCM_STOP, _SRAM_START = FLASH.start, CCM.start, CCM.stop, SRAM.start


def register(name: str) -> int:
    return int(getattr(arm_const, f"UC_ARM_REG_{name.upper()}"))


@functools.cache
def _hook() -> Any:
    if config.DISABLE_JIT:
        raise UnsupportedError("The emulator's hook must be compiled. Unset NUMBA_DISABLE_JIT.")
    stop = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p)(("uc_emu_stop", uclib))
    read = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_int, ctypes.c_void_p)(("uc_reg_read", uclib))

    def on_instruction(uc: Any, pc: int, size: int, memory: Any) -> None:
        state, slots = carray(memory, 1, _STATE)[0], carray(memory, _SLOTS, _SLOT)[_HEAD:]
        if state.unaligned or state.stray or state.time > state.limit:
            stop(uc)  # again, because an IT block runs to its end
            return
        here = slots[pc - _FLASH_START >> 1]
        here.executed += 1
        if pc != state.next_pc:
            here.entered += 1
            slots[state.pc - _FLASH_START >> 1].left += 1
        state.pc, state.next_pc, state.time = pc, pc + size, state.time + 1
        if not here.length:
            return
        read(uc, here.base, memory)  # into state.register
        address = state.register + here.offset
        if here.index:
            read(uc, here.index, memory)
            address += state.register << here.shift
        address = state.address = address & 0xFFFF_FFFF
        if address & min(here.length, 4) - 1:
            here.penalty += 2 if here.length == 4 and address & 1 else 1
            state.unaligned = here.strict
        if _SRAM_START <= address < state.lowest_stack:
            state.lowest_stack = address
        elif here.writes and _CCM_START <= address < _CCM_STOP:
            state.stray = not state.out_start <= address <= state.out_stop - here.length

    with compiling():
        return cfunc(types.void(types.voidptr, types.int64, types.int32, types.voidptr))(on_instruction)


class Probe:
    """`slots` has an entry for each halfword of the flash. `accesses` has one for each load and store, by address."""

    def __init__(self, uc: Uc, accesses: Iterable[tuple[int, Access]], **start: int) -> None:
        memory = np.zeros(_SLOTS, _SLOT)
        self.slots, self.state = memory[_HEAD:], np.ndarray(1, _STATE, memory.data)[0]
        for name, value in start.items():
            self.state[name] = value
        for pc, access in accesses:
            base, index = (register(name) if name else 0 for name in access[:2])
            self.slots[(pc - FLASH.start) // 2] = 0, 0, 0, 0, base, index, *access[2:]
        # unicorn's own hook_add would wrap the hook in a Python function.
        pointers = ctypes.c_void_p(_hook().address), ctypes.c_void_p(memory.ctypes.data)
        ends = ctypes.c_uint64(FLASH.start), ctypes.c_uint64(FLASH.stop - 1)
        if status := uclib.uc_hook_add(uc._uch, ctypes.byref(ctypes.c_size_t()), UC_HOOK_CODE, *pointers, *ends):
            raise UcError(status)
