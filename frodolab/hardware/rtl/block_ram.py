"""Memories that map to block RAM with no logic behind its slow output."""

from typing import Any

from amaranth import Signal
from amaranth.lib import memory


def block_ram(bits: int, depth: int) -> Any:
    """What is read from a word in the cycle in which it is written must not be used."""
    return memory.Memory(shape=bits, depth=depth, init=[], attrs={"no_rw_check": 1})


def read(m: Any, ram: Any, name: str, address: Any, enabled: Any = 1) -> Any:
    """The word, a cycle later. For Amaranth's own clocked port, Yosys would add logic that settles such collisions."""
    port = ram.read_port(domain="comb")
    word = Signal(len(port.data), name=name, reset_less=True)
    m.d.comb += port.addr.eq(address)
    with m.If(enabled):
        m.d.sync += word.eq(port.data)
    return word
