"""The whole core with small sets in the place of the standard ones, in Amaranth's own simulator."""

import dataclasses
import hashlib
import random

import pytest
from amaranth.sim import Simulator
from helpers import flip, slow_unless

from frodolab import params, reference
from frodolab.hardware.design import design
from frodolab.hardware.requests import Request, words_of
from frodolab.hardware.rtl.kem.core import Core
from frodolab.hardware.rtl.kem.sponge import Sponge


def simulate(module, bench):
    simulator = Simulator(module)
    simulator.add_clock(1e-6)
    simulator.add_testbench(bench)
    simulator.run()


def small_sets(feeder):
    return [
        tuple(dataclasses.replace(params.lookup(f"{e}FrodoKEM-{size}-{feeder}"), n=n) for e in ("", "e"))
        for size, n in zip(params.SIZES, (32, 16, 16), strict=True)
    ]


def exchange(p, seed=0):
    """Each request, with the reference's answer."""
    rng, kem = random.Random(seed), reference.KEM(p)
    keygen_coins, encaps_coins = (rng.randbytes(p.length(f"{name} coins")) for name in ("keygen", "encaps"))
    pk, sk = kem.keygen(keygen_coins)
    ct, ss = kem.encaps(pk, encaps_coins)
    invalid = flip(ct, 8 * (p.len_c1 + seed % 2 * p.len_c2) - 1)
    return [
        (Request(p, "keygen", keygen_coins), pk + sk),
        (Request(p, "encaps", pk + encaps_coins), ct + ss),
        (Request(p, "decaps", sk + invalid), kem.decaps(sk, invalid)),
        (Request(p, "decaps", sk + ct), ss),
        (Request(p, "decaps", sk + ct + rng.randbytes(32), masked=True), ss),
    ]


class Bench:
    def __init__(self, multipliers, feeder):
        self.sets = small_sets(feeder)
        self.core = Core(design(multipliers, feeder), self.sets)

    def run(self, bench):
        simulate(self.core, bench)

    async def play(self, ports, request, expected, pressure=0.0):
        core, rng = self.core, random.Random(1)
        size = next(size for size, pair in enumerate(self.sets) if request.p in pair)
        ports.set(core.command.payload.as_value(), request.command(size))
        ports.set(core.command.valid, 1)
        assert ports.get(core.command.ready)
        await ports.tick()
        ports.set(core.command.valid, 0)
        inputs, outputs = [*words_of(request.inputs), 0], []  # a word too many must stay outside
        for _ in range(40_000):
            if ports.get(core.command.ready):
                break
            ports.set(core.input.payload, inputs[0])
            ports.set(core.input.valid, offers := rng.random() >= pressure)
            ports.set(core.output.ready, takes := rng.random() >= pressure)
            *_, ready, valid, word = await ports.tick().sample(core.input.ready, core.output.valid, core.output.payload)
            inputs = inputs[offers and ready :]
            outputs += [word] * (takes and valid)
        assert (inputs, outputs) == ([0], words_of(expected))


@pytest.mark.parametrize(
    ("multipliers", "feeder", "size", "pressure"),
    [
        (64, "aes", 1, 0.3),
        slow_unless(False, 32, "shake", 0, 0),
        slow_unless(False, 16, "shake", 2, 0.3),
        slow_unless(False, 1, "aes", 2, 0),
    ],
)
def test_every_operation_equals_the_reference(multipliers, feeder, size, pressure):
    bench = Bench(multipliers, feeder)

    async def play(ports):
        for request, expected in exchange(bench.sets[size][size % 2], size):
            await bench.play(ports, request, expected, pressure)

    bench.run(play)


def test_an_undefined_command_raises_the_flag_until_the_next():
    bench = Bench(64, "aes")
    core = bench.core

    async def play(ports):
        for fields in ({"operation": 3}, {"size": 3}, {"masked": 1}, {"operation": 1, "masked": 1}, {}):
            ports.set(core.command.payload, fields)
            ports.set(core.command.valid, 1)
            await ports.tick()
            ports.set(core.command.valid, 0)
            await ports.tick().repeat(5)
            assert [ports.get(port) for port in (core.error, core.command.ready)] == [bool(fields)] * 2
            assert ports.get(core.input.ready) == (not fields)

    bench.run(play)


@pytest.mark.parametrize(("shake", "rate"), [(hashlib.shake_128, 168), (hashlib.shake_256, 136)])
def test_the_sponge_at_every_edge_of_its_padding(shake, rate):
    sponge, rng = Sponge(2), random.Random(3)

    async def pulse(ports, port):
        ports.set(port, 1)
        await ports.tick()
        ports.set(port, 0)

    async def play(ports):
        ports.set(sponge.shake128, rate == 168)
        ports.set(sponge.wanted, 16)
        for length in (0, rate - 18, rate - 17, rate - 2, rate - 1, rate, 2 * rate + 1):
            message, squeezed = rng.randbytes(length), b""
            await pulse(ports, sponge.restart)
            ports.set(sponge.absorbed.valid, 1)
            for part in (message[start : start + 15] for start in range(0, length, 15)):
                ports.set(sponge.absorbed.payload, {"data": int.from_bytes(part, "little"), "count": len(part)})
                await ports.tick().until(sponge.absorbed.ready)
            ports.set(sponge.absorbed.valid, 0)
            await pulse(ports, sponge.finish)
            ports.set(sponge.squeezed.ready, 1)
            while len(squeezed) < 192:
                [word] = await ports.tick().sample(sponge.squeezed.payload).until(sponge.squeezed.valid)
                squeezed += word.to_bytes(16, "little")
            assert squeezed == shake(message).digest(192)

    simulate(sponge, play)
