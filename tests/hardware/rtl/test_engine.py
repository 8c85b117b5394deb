"""The design at small sizes, in Amaranth's own simulator. It needs neither Yosys nor a compiler."""

import dataclasses
import itertools
import random
import re

import numpy as np
import pytest
from amaranth import ResetInserter, Signal
from amaranth.sim import Simulator
from helpers import SEED, reference_a, slow_unless

from frodolab import params
from frodolab.hardware.design import MODES, TABLES, design
from frodolab.hardware.rtl.engine import Engine, feeder_of
from frodolab.hardware.rtl.layouts import Mode
from frodolab.hardware.rtl.sampler import Sampler
from frodolab.hardware.sim import jobs, script
from frodolab.hardware.sim.engine_driver import engine_netlist
from frodolab.hardware.sim.script import Action
from frodolab.reference.functions import Functions


def simulate(module, bench, *watchers, clocked=True):
    simulator = Simulator(module)
    if clocked:
        simulator.add_clock(1e-6)
    simulator.add_testbench(bench)
    for watcher in watchers:
        simulator.add_testbench(watcher, background=True)
    simulator.run()


def play(chosen, work, pressure=0.0, abandon=None):
    """Check every result, and return for each job whether the unit was working in each of its cycles."""
    engine, rng, histories = Engine(chosen), random.Random(1), []
    reset = Signal()
    streams = {Action.LOAD: engine.load, Action.COMMAND: engine.command, Action.OPERAND: engine.operand}

    async def watch(ports):
        """The result is zero after a busy cycle, and from a reset until the next command."""
        was_busy, commanded = False, False
        watched = reset, engine.command.valid, engine.busy, engine.result.as_value()
        async for *_, resetting, command, busy, result in ports.tick().sample(*watched):
            assert (commanded and not was_busy) or result == 0
            was_busy, commanded = busy, (commanded or command) and not resetting

    async def bench(ports):
        history = []

        async def cycle(watched):
            ports.set(engine.hold_feeder, rng.random() < pressure)
            ports.set(engine.hold_unit, rng.random() < pressure)
            *_, working, value = await ports.tick().sample(engine.working, watched)
            history.append(working)
            assert len(history) < 50_000
            return value

        if abandon:
            ports.set(engine.command.payload.as_value(), dict(script.steps(chosen, abandon))[Action.COMMAND])
            ports.set(engine.command.valid, 1)
            await ports.tick().repeat(77)
            assert ports.get(engine.busy)
            for level in (1, 0):
                ports.set(engine.command.valid, 0)
                ports.set(reset, level)
                await ports.tick()
        for action, payload in (step for job in work for step in script.steps(chosen, job)):
            if stream := streams.get(action):
                while rng.random() < pressure:
                    await cycle(stream.ready)
                ports.set(stream.payload.as_value(), payload)
                ports.set(stream.valid, 1)
                while not await cycle(stream.ready):
                    pass
                ports.set(stream.valid, 0)
                if action == Action.COMMAND:
                    history.clear()
            elif action == Action.WAIT:
                ports.set(engine.operand.valid, 1)  # a beat too many must stay outside
                while ports.get(engine.busy):
                    assert not await cycle(engine.operand.ready)
                ports.set(engine.operand.valid, 0)
                histories.append(history.copy())
            else:
                ports.set(engine.read.as_value(), payload % 2**script.RESULT_AT)
                await ports.tick()
                assert ports.get(engine.result.as_value()) == payload >> script.RESULT_AT

    simulate(ResetInserter(reset)(engine), bench, watch)
    assert len(histories) == len(work)
    return histories


def job(name, n, mode, seed=b""):
    return jobs.from_seed(dataclasses.replace(params.lookup(name), n=n), mode, seed)


QUICK = [(1, "shake", 0), (32, "shake", 0.4)]


@pytest.mark.parametrize(
    ("multipliers", "feeder", "pressure"),
    [slow_unless(case in QUICK, *case) for case in itertools.product([1, 16, 32, 64], ["shake", "aes"], [0, 0.4])],
)
def test_every_mode_with_n_q_and_the_table_changing_between_products(multipliers, feeder, pressure):
    sizes = (640, 976, 1344, 640, 976)
    work = [
        job(f"FrodoKEM-{size}-{feeder}", 32 if mode in ("sa", "bs") and multipliers > 1 else 16, mode)
        for size, mode in zip(sizes, MODES, strict=True)
    ]
    work = work[::-1] if pressure else work
    for each, history in zip(work, play(design(multipliers, feeder), work, pressure), strict=True):
        lines = {"as": each.n, "sa": each.n, "bs-masked": 16}.get(each.mode, 8)
        assert sum(history) * multipliers == 8 * each.n * lines


@pytest.mark.parametrize("multipliers", [slow_unless(False, 1), 32])
def test_narrow_multipliers(multipliers):
    work = [job("FrodoKEM-640-AES", 16, mode) for mode in ("as", "sa", "sb", "bs")]
    ST = np.resize([12, -12, -1], (8, 16))
    expected = (work[-1].addend.entries - ST @ work[-1].lines.T) % 2**15
    play(
        design(multipliers, "aes", narrow=True),
        [*work, dataclasses.replace(work[-1], stored=jobs.Operand(ST), expected=expected)],
    )


@pytest.mark.parametrize("mode", [slow_unless(False, "as"), "sa"])
def test_no_cycle_depends_on_s(mode):
    sampled, a = job("FrodoKEM-976-AES", 16, mode), reference_a("FrodoKEM-976-AES", 16).astype(int)
    zeros = jobs.Operand(np.zeros((8, 16), int))
    work = [sampled]
    for S in (zeros.entries, zeros.entries - 1, np.resize([0x8000, 0x7FFF, 10], (8, 16))):
        expected = S @ (a.T if mode == "as" else a) % 2**16
        work.append(dataclasses.replace(sampled, seed=SEED, stored=jobs.Operand(S), addend=zeros, expected=expected))
    first, *others = play(design(16, "aes"), work)
    assert others == [first] * 3


@pytest.mark.parametrize("feeder", [slow_unless(False, "shake"), "aes"])
def test_a_reset_abandons_a_product(feeder):
    work = [job(f"FrodoKEM-640-{feeder}", 16, "sa")]
    assert play(design(16, feeder), work, abandon=job(f"FrodoKEM-976-{feeder}", 32, "as")) == play(
        design(16, feeder), work
    )


def test_a_read_in_the_cycle_of_a_command_is_answered():
    engine = Engine(design(1, "aes"))

    async def bench(ports):
        ports.set(engine.load.payload, {"write": {"to_result": 1, "mask": 1, "entries": [0xFFFF]}})
        ports.set(engine.load.valid, 1)
        await ports.tick()
        ports.set(engine.load.valid, 0)
        ports.set(engine.command.payload, {"product": {"mode": Mode.SB, "n": 16, "q_bits": 15}})
        ports.set(engine.command.valid, 1)
        for expected in (0x7FFF, 0):
            await ports.tick()
            assert ports.get(engine.busy) == 1
            assert ports.get(engine.result[0]) == expected

    simulate(engine, bench)


@pytest.mark.slow
def test_the_halves_of_a_masked_result_add_up_and_change_with_the_shares():
    p = params.lookup("FrodoKEM-640-AES")
    plain, one, other = jobs.from_record(p, 0, b"1")[3], *(jobs.from_record(p, 0, seed)[4] for seed in (b"1", b"2"))
    for masked in (one, other):
        assert np.array_equal((masked.lines[:8] + masked.lines[8:]).astype(np.int16), plain.stored.entries)
        assert np.array_equal((masked.expected[:, :8] + masked.expected[:, 8:]) % p.q, plain.expected.T)
    assert (one.lines != other.lines).mean() > 0.99


@pytest.mark.parametrize(("feeder", "rounds"), [("shake", 1), ("shake", 2), ("shake", 3), ("aes", None)])
def test_feeders_give_full_rows_under_back_pressure(feeder, rounds):
    module, rng, got = feeder_of(design(16, feeder, rounds)), random.Random(2), []

    async def bench(ports):
        ports.set(module.matrix.payload, {"n": 976, "seed": int.from_bytes(SEED, "little")})
        ports.set(module.matrix.valid, 1)
        await ports.tick()
        ports.set(module.matrix.valid, 0)
        for _ in range(1500):
            ports.set(module.beats.ready, ready := rng.random() < 0.6)
            *_, valid, beat = await ports.tick().sample(module.beats.valid, module.beats.payload)
            got.extend(beat if valid and ready else [])
            if len(got) > 3 * 976:
                break

    simulate(module, bench)
    assert got[: 3 * 976] == reference_a(f"FrodoKEM-976-{feeder}")[:3].ravel().tolist()


@pytest.mark.parametrize("n", params.SIZES)
def test_the_sampler_on_both_sides_of_every_bound(n):
    f, module = Functions(params.lookup(f"FrodoKEM-{n}-AES")), Sampler(2)

    async def bench(ports):
        ports.set(module.table, 1 + TABLES.index(f.p.table))
        for half in {0, *(min(bound + step, 2**15 - 1) for table in TABLES for bound in table for step in (0, 1))}:
            ports.set(module.words, words := [2 * half, 2 * half + 1])
            assert list(ports.get(module.samples)) == [f.sample(word) % 2**16 for word in words]

    simulate(module, bench, clocked=False)


@pytest.mark.slow
@pytest.mark.parametrize(("t", "feeder"), [(1, "shake"), (16, "aes")])
def test_every_signal_has_a_name(t, feeder):
    names = re.findall(r"^ *wire .* \\(\S+)$", engine_netlist(design(t, feeder)), re.MULTILINE)
    assert "fsm_state" in names
    assert [name for name in names if name.startswith("$")] == []
