"""This module describes memories that read and write up to 16 bytes per cycle, at unaligned addresses."""

from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import exact_log2

from frodolab.hardware.rtl.kem.layouts import ADDRESS, CHUNK, CHUNKS, COUNT, GROUP_BYTES, GROUPS
from frodolab.hardware.rtl.storage import WIPE, Kind, Ram

_ROW = exact_log2(GROUP_BYTES)  # the bits of an address within a row
_LANE = 3  # the bits of an address within a lane of Keccak
_QUEUE_BYTES = 64


def rows_for(size: int) -> int:
    """Return the depth of the RAMs in a memory of `size` bytes."""
    return -(-size // GROUP_BYTES)


def exceeds(count: Any, constant: int) -> Any:
    """Return whether a chunk's count, which is at most 16, exceeds the constant. Four bits compare without a carry."""
    return count[_ROW] | (count[:_ROW] > constant)


def _rotated(value: Any, times: Any, bits: int) -> Any:
    """Return `value` rotated `times` times by `bits` bits towards its high end."""
    doubled, size = Cat(value, value), len(value)
    amount = Cat(Const(0, exact_log2(abs(bits))), times)
    return (doubled << amount)[size : 2 * size] if bits > 0 else (doubled >> amount)[:size]


class Banks(wiring.Component):
    """Banks form a memory of `size` bytes in which one read and one write of up to 16 bytes can happen per cycle.

    Consecutive pieces of `piece` bytes lie in different banks, so an access need not be aligned to 16 bytes. Addresses
    and counts are in bytes, and must be multiples of `piece`. There is no handshake. If `pipelined`, the banks are
    RAMs with a register on either side. Otherwise they are register files.

    Ports:
        write (in): The write enable. The bytes can be read from the next cycle on, or one cycle later if `pipelined`.
        write_address (in): The address of the first byte to write. It is sampled when `write` is high.
        written (in): The chunk whose first `count` bytes are written. It is sampled when `write` is high.
        read (in): If `pipelined`, it advances the pipeline of reads, which otherwise stands still.
        read_address (in): The address of the first byte to read. It is sampled when `read` is high.
        read_data (out): The 16 bytes from `read_address` on, the first in the lowest bits. They are valid in the same
            cycle or, if `pipelined`, after two cycles in which `read` is high. A byte that is read before it is
            written must not be used.
        wipe (in): The sweep that overwrites every row with the data of `written`.
    """

    write: In(1)
    write_address: In(ADDRESS)
    written: In(CHUNK)
    read: In(1)
    read_address: In(ADDRESS)
    read_data: Out(8 * GROUP_BYTES)
    wipe: In(WIPE)

    def __init__(self, size: int, piece: int, pipelined: bool) -> None:
        self._rows, self._piece, self._pipelined = rows_for(size), piece, pipelined
        super().__init__()

    def _first_bank(self, address: Any) -> Any:
        return address[exact_log2(self._piece) : _ROW]

    def _rows_from(self, m: Any, address: Any, name: str) -> list[Any]:
        """Return each bank's row for an access at `address`. Banks before the first piece's bank use the next row."""
        next_row = Signal(ADDRESS - _ROW, name=f"next_{name}_row")
        m.d.comb += next_row.eq(address[_ROW:] + 1)
        first = self._first_bank(address)
        return [Mux(first > bank, next_row, address[_ROW:]) for bank in range(GROUP_BYTES // self._piece)]

    def _staged(self, m: Any, name: str, value: Any, enabled: Any = 1) -> Any:
        """Return a signal with `value`. If `pipelined`, it is a register that follows while `enabled` is high."""
        signal = Signal(len(value), name=name)
        with m.If(enabled if self._pipelined else 1):
            m.d["sync" if self._pipelined else "comb"] += signal.eq(value)
        return signal

    def elaborate(self, platform: Any) -> Any:
        m, bits, count = Module(), 8 * self._piece, GROUP_BYTES // self._piece
        first_written = self._first_bank(self.write_address)
        wanted = Cat(exceeds(self.written.count, index * self._piece) for index in range(count))
        enabled = self._staged(m, "enabled", Mux(self.write, _rotated(wanted, first_written, 1), 0))
        in_banks = self._staged(m, "in_banks", _rotated(self.written.data, first_written, bits))
        write_rows = self._rows_from(m, self._staged(m, "late_write_address", self.write_address), "write")
        read_rows = self._rows_from(m, self.read_address, "read")
        banks = [Ram(Kind.TWO_PORTS if self._pipelined else Kind.REGISTER_FILE, self._rows, bits) for _ in range(count)]
        for index, bank in enumerate(banks):
            m.submodules[f"bank_{index}"] = bank
            m.d.comb += [bank.write_address.eq(write_rows[index]), bank.written.eq(in_banks.word_select(index, bits))]
            m.d.comb += [bank.write.eq(enabled[index]), bank.wipe.eq(self.wipe)]
            m.d.comb += [bank.read.eq(self.read), bank.read_address.eq(read_rows[index])]
        pieces = self._staged(m, "pieces", Cat(bank.read_data for bank in banks), self.read)
        first_read = self._staged(m, "first_read", self._first_bank(self.read_address), self.read)
        first_piece = self._staged(m, "first_piece", first_read, self.read)
        m.d.comb += self.read_data.eq(_rotated(pieces, first_piece, -bits))
        return m


class Store(wiring.Component):
    """A Store is a memory of `size` bytes that is read as a stream and written in sequence.

    Addresses, strides and counts are in bytes, and must be multiples of `piece`.

    Ports:
        rewind (in): A one-cycle pulse restarts reading at `origin` and writing at `target`. It discards what has been
            read ahead.
        origin (in): The address of the first read. It is sampled in the cycle of `rewind`.
        stride (in): The distance from each read to the next. It is sampled with every read, so hold it from the cycle
            after `rewind` on.
        offered (out, stream): The 16 bytes at `origin`, then those at `origin` + `stride`, and so on without end, at up
            to one transfer per cycle. `valid` is low in the three cycles after `rewind`, and high from the fourth. The
            store reads three transfers ahead, and does not see later writes to those bytes.
        target (in): The address of the first write. It is sampled in the cycle of `rewind`.
        write (in): The write enable, which may be high in every cycle after `rewind`. Each write goes directly behind
            the previous one, and never waits.
        written (in): The chunk whose first `count` bytes are written. It is sampled when `write` is high.
        wipe (in): The sweep that overwrites the memory with zeros, while the store is held in reset.
    """

    rewind: In(1)
    origin: In(ADDRESS)
    stride: In(COUNT)
    offered: Out(GROUPS)
    target: In(ADDRESS)
    write: In(1)
    written: In(CHUNK)
    wipe: In(WIPE)

    def __init__(self, size: int, piece: int) -> None:
        self._size, self._piece = size, piece
        super().__init__()

    def elaborate(self, platform: Any) -> Any:
        m = Module()
        m.submodules.banks = banks = Banks(self._size, self._piece, pipelined=True)
        m.d.comb += [banks.write.eq(self.write), banks.written.eq(self.written), banks.wipe.eq(self.wipe)]
        fetched = Signal(2)  # one bit for each stage of the banks' reads
        advancing = ~self.offered.valid | self.offered.ready
        m.d.comb += banks.read.eq(advancing)
        with m.If(self.write):
            m.d.sync += banks.write_address.eq(banks.write_address + self.written.count)
        with m.If(advancing):
            m.d.sync += [banks.read_address.eq(banks.read_address + self.stride), fetched.eq(Cat(1, fetched))]
            m.d.sync += [self.offered.payload.eq(banks.read_data), self.offered.valid.eq(fetched[-1])]
        with m.If(self.rewind):
            m.d.sync += [banks.read_address.eq(self.origin), banks.write_address.eq(self.target)]
            m.d.sync += [fetched.eq(0), self.offered.valid.eq(0)]
        return m


class ByteQueue(wiring.Component):
    """A ByteQueue is a FIFO of 64 bytes that takes up to 16 bytes, and gives one or two lanes of 8, in each cycle.

    Ports:
        clear (in): If it is high, the queue is empty in the next cycle. A chunk that arrives in the same cycle is lost.
        given (in, stream): Appends the first `count` bytes of a chunk, which can be taken two cycles later. `ready` is
            high while fewer than 32 bytes can be taken, which leaves room for this chunk and the one before.
        wanted (in): The number of bytes that a transfer on `taken` removes: 8 or 16. It acts in the same cycle.
        taken (out, stream): The oldest 16 bytes, the first in the lowest bits. `valid` is a register, and high while
            there are 16.
        wipe (in): The sweep that overwrites the bytes with zeros, while the queue is held in reset.
    """

    clear: In(1)
    given: In(CHUNKS)
    wanted: In(COUNT)
    taken: Out(GROUPS)
    wipe: In(WIPE)

    def elaborate(self, platform: Any) -> Any:
        m = Module()
        m.submodules.ring = ring = Banks(_QUEUE_BYTES, 1, pipelined=False)
        head = Signal(range(_QUEUE_BYTES >> _LANE))  # in lanes, so that reading needs no rotation by bytes
        tail = Signal(range(_QUEUE_BYTES))
        level = Signal(range(_QUEUE_BYTES))
        arriving = Signal(CHUNK)  # its count is zero unless a chunk was given in the cycle before
        m.d.sync += arriving.data.eq(self.given.payload.data)
        m.d.sync += arriving.count.eq(Mux(self.given.valid & self.given.ready, self.given.payload.count, 0))
        m.d.comb += [ring.write.eq(1), ring.written.eq(arriving), ring.wipe.eq(self.wipe)]
        m.d.comb += [ring.write_address.eq(tail), ring.read_address.eq(head << _LANE)]
        m.d.comb += [self.given.ready.eq(~level[-1]), self.taken.payload.eq(ring.read_data)]
        filled = Signal.like(level)
        drained = Signal.like(level)
        lanes = self.wanted[_LANE:]
        m.d.comb += [filled.eq(level + arriving.count), drained.eq(Cat(filled[:_LANE], filled[_LANE:] - lanes))]
        m.d.sync += [tail.eq(tail + arriving.count), level.eq(filled), self.taken.valid.eq(filled[_ROW:].any())]
        with m.If(self.taken.valid & self.taken.ready):
            m.d.sync += [head.eq(head + lanes), level.eq(drained), self.taken.valid.eq(drained[_ROW:].any())]
        with m.If(self.clear):
            m.d.sync += [head.eq(0), tail.eq(0), level.eq(0), arriving.count.eq(0), self.taken.valid.eq(0)]
        return m
