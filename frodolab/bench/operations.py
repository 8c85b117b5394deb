"""Time whole KEM operations, beside a C library, and show where the time goes."""

import collections
import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from frodolab.batch.kem import KEM
from frodolab.batch.writer import Keys
from frodolab.bench.engine.campaign import Campaign, Effort, checked_budget
from frodolab.bench.engine.kem_calls import JOINT, ManyKeys, WholeOperation, checked_operation
from frodolab.bench.engine.limits import multiply_limit
from frodolab.bench.engine.progress import Progress
from frodolab.bench.engine.timer import Entry
from frodolab.bench.peers.kem import Peer, PeerOperation, find_peers
from frodolab.errors import InputError, integer
from frodolab.matrix.source import GENERATE
from frodolab.params import NBAR, SETS, Params, lookup
from frodolab.program import memory
from frodolab.program.profile import Profile
from frodolab.program.steps import Program
from frodolab.results import conditions
from frodolab.results.analysis import cycles_from
from frodolab.results.cells import Cell, Contender, Place
from frodolab.results.statistics import MIN_ROUNDS, MOST_ROUNDS
from frodolab.results.timings import Timings, timings_by
from frodolab.simd.isa import resolve
from frodolab.strategies.base import FUSED
from frodolab.support.processes import isolated
from frodolab.terms import MANY_KEYS, OPERATIONS, WHOLE, single
from frodolab.timing.rounds import Call

STAGES = (GENERATE, "multiply", FUSED, "hash", "sample", "pack", "other")


class _Options(NamedTuple):
    strategy: str
    isa: str
    batch: int
    threads: int
    prepared: bool
    rounds: int
    keys: int


class _Load(NamedTuple):
    batch: int
    threads: int


class _ProfiledKEM(KEM):
    def __init__(self, p: Params, options: _Options) -> None:
        super().__init__(p, options.strategy, isa=options.isa)
        self._profiles: dict[tuple[object, ...], Profile] = {}

    def _executable(self, write: Callable[..., Program], *options: int | Keys) -> Any:
        if (write, options) not in self._profiles:
            self._profiles[write, options] = Profile(write(self._setting, *options))
        return self._profiles[write, options]

    def shares(self, call: Callable[[], object], repeats: int) -> dict[str, float]:
        """Each stage's median share of the compiled part of a call."""

        def once() -> list[float]:
            call()
            ticks = collections.Counter[str]()
            for profile in self._profiles.values():
                ticks.update(profile.take())
            return [ticks[stage] / max(ticks.total(), 1) for stage in STAGES]

        once()
        return dict(zip(STAGES, np.median([once() for _ in range(repeats)], axis=0).tolist(), strict=True))


class _BareLoop(NamedTuple):
    """A loop on registers, whole or shared out: what the machine gives to threads that have nothing in common."""

    multiplications: int
    threads: int
    isa: str
    scratch_bytes: None = None

    def call(self, operands: object) -> Call:
        share = multiply_limit(self.multiplications // self.threads, self.isa)

        def parallel() -> None:
            with ThreadPoolExecutor(self.threads) as pool:
                for _ in range(self.threads):
                    pool.submit(share)

        return parallel if self.threads > 1 else share


class _Race(NamedTuple):
    """One operation of one set: all that is timed side by side, and checked already."""

    p: Params
    operation: str
    loads: dict[_Load, WholeOperation | ManyKeys]
    others: dict[str, Entry]  # "peer", and the bare loop as "serial" and "parallel"
    shares: dict[_Load, dict[str, float]]

    def place(self, isa: str) -> Place:
        return Place(f"{self.p} {self.operation}", isa, self.p.n, 1)

    @property
    def entries(self) -> dict[Contender, Entry]:
        named = [*self.loads.items(), *self.others.items()]
        return {Contender(self.operation, str(name)): entry for name, entry in named}


def _race(p: Params, operation: str, peer: Peer | None, options: _Options) -> _Race:
    """One operation; and unless it is KeyGen, the batch on one thread and on all. Or many keys, likewise."""
    kem, profiled = KEM(p, options.strategy, isa=options.isa), _ProfiledKEM(p, options)
    loads = [_Load(1, 1)]
    if operation in ("encaps", "decaps") and options.batch > 1:
        loads += [_Load(options.batch, threads) for threads in sorted({1, options.threads})]
    if operation in MANY_KEYS:
        loads = [_Load(options.keys, threads) for threads in sorted({1, options.threads})]
    peers: dict[str, Entry] = {"peer": PeerOperation(peer, single(operation))} if peer else {}
    race = _Race(p, operation, {}, peers, {})
    for load in loads:
        entry = checked_operation(kem, operation, load.batch, prepared=options.prepared, threads=load.threads)
        race.loads[load] = entry
        if load.threads == 1:
            call = entry._replace(kem=profiled).call()
            race.shares[load] = profiled.shares(call, repeats=21 if load.batch == 1 else 3)
        else:
            for name, threads in (("serial", 1), ("parallel", load.threads)):
                race.others[name] = _BareLoop(load.batch * NBAR * p.n**2, threads, options.isa)
    return race


def _races(sets: list[Params], library: str | None, symbols: str | None, options: _Options) -> list[_Race]:
    peers = find_peers(library, symbols) if library else {}
    if peers:
        sets = list(dict.fromkeys(_counterpart(p, peers) for p in sets or peers))
    sets = sets or [p for p in SETS if p.len_salt]
    races = []
    for p in sets:
        operations = list(WHOLE if options.keys else OPERATIONS)
        if peer := peers.get(p):
            peer.check()
            operations = [each for each in (JOINT, *operations) if peer.symbol(single(each))]
        races += [_race(p, operation, peer, options) for operation in operations]
    return races


def _interval(name: str, ratios: Timings, factor: int = 1) -> dict[str, float]:
    return dict(zip((name, f"{name}_low", f"{name}_high"), np.multiply(ratios.estimate(), factor), strict=True))


def _rows(race: _Race, samples: pd.DataFrame) -> Iterator[dict[str, Any]]:
    keys = ["operation", "strategy"]
    times, cycles = ({key[1]: t for key, t in timings_by(samples, keys, c).items()} for c in ("seconds", "cycles"))
    for load in race.loads:
        ours, alone = times[str(load)], times[str(load._replace(threads=1))]
        row: dict[str, Any] = {"params": race.p.name, "operation": race.operation, **load._asdict()}
        row["microseconds"] = ours.beside(alone).value / load.batch * 1e6
        row["cycles"] = cycles[str(load)].estimate().value / load.batch if load.threads == 1 else np.nan
        row |= {"cycles_from": cycles_from(samples), "core": ours.core}
        if isinstance(peer := race.others.get("peer"), PeerOperation):
            row["peer_symbol"] = peer.peer.symbol(peer.operation)
            row |= _interval("speedup", times["peer"].over(ours), load.batch)
            row["peer_microseconds"] = row["microseconds"] * row["speedup"]  # as it was in the same rounds
        if load.threads > 1:
            row |= _interval("thread_speedup", alone.over(ours))
            row |= _interval("machine_speedup", times["serial"].over(times["parallel"]))
        yield row | race.shares.get(load, {})


def _timed(races: list[_Race], options: _Options, budget: float) -> pd.DataFrame:
    isa = resolve(options.isa).name
    field = {race.place(isa): race.entries for race in races}
    cells = [Cell("bench", *place, options.rounds, tuple(entries)) for place, entries in field.items()]
    samples = Campaign(cells, field, Progress(shown=False)).measure(Effort(budget=budget))._samples()
    frame = pd.DataFrame(
        row for race in races for row in _rows(race, samples[samples["source"] == race.place(isa).source])
    )
    frame.attrs["notes"] = list(conditions.notes(samples, winners=False))
    return frame


def _counterpart(wanted: Params, offered: Iterable[Params]) -> Params:
    """The set itself, or its salted or ephemeral twin if the library has only that."""
    matches = [p for p in offered if (p.n, p.generator, p.round1) == (wanted.n, wanted.generator, wanted.round1)]
    if not matches:
        raise InputError(f"The library lacks {wanted}. It has: {', '.join(map(str, offered))}.")
    return wanted if wanted in matches else matches[0]


def benchmark(
    params: str | Params | Iterable[str | Params] = (),
    *,
    strategy: str = "auto",
    isa: str = "auto",
    batch: int = 128,
    threads: int = 1,
    prepared: bool = False,
    rounds: int = 21,
    peer: str | os.PathLike[str] | None = None,
    symbols: str | None = None,
    budget: float = 0,
    keys: int = 0,
) -> pd.DataFrame:
    """A row for each set, operation and batch size: microseconds for one operation, and each stage's share of them.

    `peer` is a shared library to time in the same rounds; `symbols` is a pattern for its names if they are unusual.
    The sets default to the library's, or else to the six salted ones. For up to `budget` seconds, rounds are added
    while intervals are wide. `frame.attrs["notes"]` tells the state of the machine. With `keys`, it also times
    `keygen_batch`, `encaps_each` and `decaps_each` on that many.
    """
    sets = [lookup(p) for p in ([params] if isinstance(params, str | Params) else params)]
    counts = integer("batch", batch, 1), integer("threads", threads, 1, 256)
    options = _Options(
        strategy,
        isa,
        *counts,
        prepared,
        integer("rounds", rounds, MIN_ROUNDS, MOST_ROUNDS),
        integer("keys", keys, 0, 10**4),
    )
    memory.require(batch * 3 * SETS[-1].length("ct"), f"A batch of {batch:,}")
    if peer is None and symbols is not None:
        raise InputError("A pattern of symbols needs a library: give --peer too.")
    budget = checked_budget(budget)
    if peer is None:
        return _timed(_races(sets, None, None, options), options, budget)
    return _timed(isolated(_races, sets, os.fspath(peer), symbols, options, fresh=True), options, budget)
