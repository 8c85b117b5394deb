"""This module builds memories that map to block RAM, with no logic behind the RAM's slow output."""

from typing import Any

from amaranth import Signal
from amaranth.lib import memory


def block_ram(bits: int, depth: int) -> Any:
    """Return a memory of `depth` words of `bits` bits, with no logic for collisions between a read and a write.

    The value that is read from a word in the cycle in which that word is written must not be used.
    """
    return memory.Memory(shape=bits, depth=depth, init=[], attrs={"no_rw_check": 1})


def read(m: Any, ram: Any, name: str, address: Any, enabled: Any = 1) -> Any:
    """Add a read port to `ram`, and return a register that holds the word at `address` one cycle later.

    The register keeps its value while `enabled` is low. It follows an asynchronous port, because for Amaranth's own
    synchronous port Yosys would add logic that resolves collisions between a read and a write.
    """
    port = ram.read_port(domain="comb")
    word = Signal(len(port.data), name=name, reset_less=True)
    m.d.comb += port.addr.eq(address)
    with m.If(enabled):
        m.d.sync += word.eq(port.data)
    return word
