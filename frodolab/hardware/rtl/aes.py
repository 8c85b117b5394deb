"""A from AES-128 (FIPS 197), with its ten rounds in a pipeline: a block in every cycle."""

from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal
from amaranth.lib import memory, stream, wiring
from amaranth.lib.wiring import In, Out

from frodolab.constants import sbox
from frodolab.hardware.rtl.layouts import FEEDER, SIZE
from frodolab.hardware.rtl.regroup import Regroup

_ROUNDS = 10


def _substituted(m: Any, name: str, value: Any) -> list[Any]:
    """SubBytes, as a list of bytes."""
    m.submodules[name] = table = memory.Memory(shape=8, depth=256, init=sbox(), attrs={"rom_style": "logic"})
    octets = []
    for i in range(len(value) // 8):
        lookup = table.read_port(domain="comb")
        m.d.comb += lookup.addr.eq(value.word_select(i, 8))
        octets.append(lookup.data)
    return octets


def _double(byte: Any) -> Any:
    return Cat(Const(0, 1), byte[:7]) ^ Mux(byte[7], 0x1B, 0)


def _mixed(column: list[Any]) -> Any:
    total = column[0] ^ column[1] ^ column[2] ^ column[3]
    return Cat(column[r] ^ total ^ _double(column[r] ^ column[(r + 1) % 4]) for r in range(4))


class AesCore(wiring.Component):
    """Ten cycles after `rekey` it has all round keys, and takes blocks. Rekey only once the pipeline is empty."""

    def __init__(self) -> None:
        blocks = stream.Signature(128)
        super().__init__({"rekey": In(1), "key": In(128), "plain": In(blocks), "blocks": Out(blocks)})

    def elaborate(self, platform: Any) -> Any:
        m = Module()
        # The schedule makes a key in each cycle, and shifts the earlier ones towards their rounds.
        keys = [Signal(128, name=f"key_{i}", reset_less=True) for i in range(_ROUNDS + 1)]
        missing = Signal(range(_ROUNDS + 1))
        constant = Signal(8)
        words = [Cat(_substituted(m, "key_sbox", keys[-1][96:].rotate_right(8))) ^ constant]
        for i in range(4):
            words.append(words[-1] ^ keys[-1].word_select(i, 32))
        with m.If(self.rekey):
            m.d.sync += [keys[-1].eq(self.key), missing.eq(_ROUNDS), constant.eq(1)]
        with m.Elif(missing != 0):
            m.d.sync += [key.eq(later) for key, later in zip(keys, [*keys[1:], Cat(words[1:])], strict=True)]
            m.d.sync += [missing.eq(missing - 1), constant.eq(_double(constant))]

        valid = Signal(_ROUNDS)
        advancing = ~self.blocks.valid | self.blocks.ready
        state = self.plain.payload ^ keys[0]
        for i in range(1, _ROUNDS + 1):
            octets = _substituted(m, f"sbox_{i}", state)
            columns = [[octets[(4 * (c + r) + r) % 16] for r in range(4)] for c in range(4)]
            state = Signal(128, name=f"round_{i}", reset_less=True)
            with m.If(advancing):
                m.d.sync += state.eq(Cat(map(_mixed if i < _ROUNDS else Cat, columns)) ^ keys[i])
        with m.If(advancing):
            m.d.sync += valid.eq(Cat(self.plain.valid & self.plain.ready, valid))
        m.d.comb += self.plain.ready.eq(advancing & (missing == 0))
        m.d.comb += [self.blocks.valid.eq(valid[-1]), self.blocks.payload.eq(state)]
        return m


class AesFeeder(wiring.Component):
    """The rows of A: entries j to j + 7 of row i are the encryption of i ‖ j ‖ 0 … 0."""

    def __init__(self) -> None:
        super().__init__(FEEDER)

    def elaborate(self, platform: Any) -> Any:
        m = Module()
        m.submodules.core = core = AesCore()
        m.submodules.regroup = regroup = Regroup(128, 1)
        wiring.connect(m, regroup.beats, wiring.flipped(self.beats))
        m.d.comb += [regroup.given.valid.eq(core.blocks.valid), core.blocks.ready.eq(regroup.given.ready)]
        m.d.comb += [regroup.given.payload.pieces.eq(core.blocks.payload), regroup.given.payload.count.eq(1)]

        n = Signal(SIZE)
        i = Signal(SIZE)
        j = Signal(SIZE)
        under_way = Signal(range(_ROUNDS + 1))
        entering, leaving = core.plain.valid & core.plain.ready, core.blocks.valid & core.blocks.ready
        m.d.sync += under_way.eq(under_way + entering - leaving)
        m.d.comb += [core.plain.valid.eq(i != n), core.plain.payload.eq(i | j << 16)]
        m.d.comb += [self.matrix.ready.eq((i == n) & (under_way == 0)), core.key.eq(self.matrix.payload.seed)]
        with m.If(self.matrix.valid & self.matrix.ready):
            m.d.comb += core.rekey.eq(1)
            m.d.sync += [n.eq(self.matrix.payload.n), i.eq(0)]
        with m.If(entering):
            m.d.sync += j.eq(j + 8)
            with m.If(j + 8 == n):
                m.d.sync += [j.eq(0), i.eq(i + 1)]
        return m
