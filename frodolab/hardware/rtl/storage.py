"""This module describes every RAM and ROM of the design.

Simulation and synthesis take them as Amaranth memories. With a `Macros` as the platform, each becomes an instance of a
Verilog module instead, which a user can replace.
"""

import collections
import enum
from collections.abc import Sequence
from typing import Any, NamedTuple

from amaranth import ClockSignal, Instance, Module, Mux, Signal
from amaranth.lib import data, memory, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import ceil_log2

WIPE = data.StructLayout({"active": 1, "address": 14})  # the sweep by which the core clears all its RAMs at once


class Kind(enum.Enum):
    """A Kind says which ports a RAM has. Its value ends the name of the Verilog module."""

    SINGLE_PORT = "ram_1rw"
    TWO_PORTS = "ram_1r1w"
    REGISTER_FILE = "register_file"  # a few words, with an asynchronous read


class Shape(NamedTuple):
    """A Shape describes a RAM of `depth` words of `bits` bits, whose `lanes` parts can be written separately."""

    kind: Kind
    depth: int
    bits: int
    lanes: int


class Macros:
    """Macros is a platform on which RAMs and ROMs are instances of modules whose names start with `prefix`.

    Elaborating a design on it counts the design's `rams` by shape, and collects its `roms` by the module's name.
    """

    def __init__(self, prefix: str) -> None:
        self.prefix = prefix
        self.rams = collections.Counter[Shape]()
        self.roms: dict[str, tuple[int, Sequence[int]]] = {}  # the bits of a word, and the words


class Ram(wiring.Component):
    """A Ram holds `depth` words of `bits` bits, whose values are undefined until they are written.

    Ports:
        write (in): One write enable for each of the `lanes` equal parts of a word.
        write_address (in): The word to write at the end of the cycle.
        written (in): The data to write.
        read (in): The read enable of a RAM with two ports. The other kinds ignore it.
        read_address (in): The word to read. The data of a word beyond `depth` must not be used.
        read_data (out): That word, one cycle later; or in the same cycle, from a register file. With two ports it is
            held while `read` is low, and is undefined if the word was written in the cycle of the read. With a single
            port it is undefined after any write.
        wipe (in): While it is `active`, it takes the place of `write` and `write_address`: all of `written` goes to
            its `address`, if the RAM has such a word. The address must count up from zero, by one in each cycle.
    """

    def __init__(self, kind: Kind, depth: int, bits: int, lanes: int = 1) -> None:
        self._shape, address = Shape(kind, depth, bits, lanes), ceil_log2(depth)
        writing = {"write": In(lanes), "write_address": In(address), "written": In(bits), "wipe": In(WIPE)}
        super().__init__({**writing, "read": In(1), "read_address": In(address), "read_data": Out(bits)})

    def elaborate(self, platform: Any) -> Any:
        m, shape, wipe = Module(), self._shape, self.wipe
        write = Signal(shape.lanes)
        address = Signal.like(self.write_address)
        is_wiped = Signal(reset_less=True)  # the sweep has passed the last word
        m.d.sync += is_wiped.eq(wipe.active & (wipe.address >= shape.depth - 1))
        m.d.comb += write.eq(Mux(wipe.active, (~is_wiped).replicate(shape.lanes), self.write))
        own = self.write_address
        if shape.kind == Kind.SINGLE_PORT:
            own = Mux(self.write.any(), own, self.read_address)
        m.d.comb += address.eq(Mux(wipe.active, wipe.address, own))
        if isinstance(platform, Macros):
            m.submodules.macro = self._instance(platform, write, address)
        else:
            self._infer(m, write, address)
        return m

    def _instance(self, macros: Macros, write: Any, address: Any) -> Any:
        kind, depth, bits, lanes = self._shape
        macros.rams[self._shape] += 1
        ports = {"i_clk": ClockSignal(), "i_write": write, "i_write_data": self.written, "o_read_data": self.read_data}
        if kind == Kind.SINGLE_PORT:
            ports |= {"i_address": address}
        else:
            ports |= {"i_write_address": address, "i_read_address": self.read_address}
        if kind == Kind.TWO_PORTS:
            ports |= {"i_read": self.read}
        return Instance(f"{macros.prefix}_{kind.value}", p_DEPTH=depth, p_BITS=bits, p_LANES=lanes, **ports)

    def _infer(self, m: Any, write: Any, address: Any) -> None:
        """Add a memory that maps to block RAM, with no logic behind the RAM's slow output.

        The register follows an asynchronous port, because for Amaranth's own synchronous port Yosys would add logic
        that resolves collisions between a read and a write.
        """
        kind, depth, bits, lanes = self._shape
        m.submodules.words = words = memory.Memory(shape=bits, depth=depth, init=[], attrs={"no_rw_check": 1})
        writer = words.write_port(granularity=bits // lanes)
        reader = words.read_port(domain="comb")
        m.d.comb += [writer.addr.eq(address), writer.data.eq(self.written), writer.en.eq(write)]
        m.d.comb += reader.addr.eq(address if kind == Kind.SINGLE_PORT else self.read_address)
        if kind == Kind.REGISTER_FILE:
            m.d.comb += self.read_data.eq(reader.data)
            return
        word = Signal(bits, reset_less=True)
        with m.If(self.read if kind == Kind.TWO_PORTS else 1):
            m.d.sync += word.eq(reader.data)
        m.d.comb += self.read_data.eq(word)


class Rom(wiring.Component):
    """A Rom is a constant `table` of words of `bits` bits, built as logic, in which `lookups` addresses are read.

    Ports:
        addresses (in): The addresses, side by side. Each has just enough bits for the table.
        words (out): The word at each address, in the same cycle.
    """

    def __init__(self, name: str, bits: int, table: Sequence[int], lookups: int = 1) -> None:
        self._name, self._bits, self._table = name, bits, table
        addresses, words = (data.ArrayLayout(each, lookups) for each in (ceil_log2(len(table)), bits))
        super().__init__({"addresses": In(addresses), "words": Out(words)})

    def elaborate(self, platform: Any) -> Any:
        m, pairs = Module(), zip(self.addresses, self.words, strict=True)
        if isinstance(platform, Macros):
            name = f"{platform.prefix}_{self._name}"
            platform.roms[name] = self._bits, self._table
            for index, (address, word) in enumerate(pairs):
                m.submodules[f"lookup_{index}"] = Instance(name, i_address=address, o_word=word)
            return m
        in_logic = {"rom_style": "logic"}
        m.submodules.table = table = memory.Memory(
            shape=self._bits, depth=len(self._table), init=self._table, attrs=in_logic
        )
        for address, word in pairs:
            lookup = table.read_port(domain="comb")
            m.d.comb += [lookup.addr.eq(address), word.eq(lookup.data)]
        return m
