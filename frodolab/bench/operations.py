"""Time whole KEM operations, beside a C library, and show where the time goes."""

import collections
import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from frodolab.batch.kem import KEM
from frodolab.bench.kem_calls import checked_call
from frodolab.bench.peer import Peer, load_peers
from frodolab.errors import InputError, integer
from frodolab.isolation import isolated, step
from frodolab.matrix.source import GENERATE
from frodolab.params import NBAR, SETS, Params, lookup
from frodolab.program import memory
from frodolab.program.limits import multiply_limit
from frodolab.program.profile import Profile
from frodolab.program.steps import Program
from frodolab.race import race, seconds
from frodolab.results.statistics import MIN_ROUNDS, MOST_ROUNDS, estimate
from frodolab.strategies.columns import FUSED
from frodolab.terms import OPERATIONS

STAGES = (GENERATE, "multiply", FUSED, "hash", "sample", "pack", "other")


class _Options(NamedTuple):
    strategy: str
    isa: str
    batch: int
    threads: int
    prepared: bool
    rounds: int


class _Load(NamedTuple):
    batch: int
    threads: int


_Times: TypeAlias = dict[Any, NDArray[np.float64]]  # by contender, the seconds of a call in each round


class _ProfiledKEM(KEM):
    def __init__(self, p: Params, options: _Options) -> None:
        super().__init__(p, options.strategy, isa=options.isa)
        self._profiles: dict[tuple[object, ...], Profile] = {}

    def _executable(self, write: Callable[..., Program], *options: int | bool) -> Any:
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


def _interval(name: str, ratios: Any) -> dict[str, float]:
    return dict(zip((name, f"{name}_low", f"{name}_high"), estimate(ratios), strict=True))


def _arithmetic(multiplications: int, options: _Options) -> dict[str, Any]:
    """A loop on registers, whole and shared out: what the machine gives to threads that have nothing in common."""
    share = multiply_limit(multiplications // options.threads, options.isa)

    def parallel() -> None:
        with ThreadPoolExecutor(options.threads) as pool:
            for _ in range(options.threads):
                pool.submit(share)

    return {"serial": multiply_limit(multiplications, options.isa), "parallel": parallel}


def _calls(kem: KEM, operation: str, options: _Options) -> dict[_Load, Callable[[], object]]:
    """One operation; and unless it is KeyGen, the batch on one thread and on all."""
    loads = [_Load(1, 1)]
    if operation != "keygen" and options.batch > 1:
        loads += [_Load(options.batch, threads) for threads in sorted({1, options.threads})]
    return {
        load: checked_call(kem, operation, load.batch, prepared=options.prepared, threads=load.threads)
        for load in loads
    }


def _timed(kem: KEM, operation: str, peer: Peer | None, options: _Options) -> tuple[list[_Load], _Times]:
    """Race our calls, the peer's and the bare loops in the same rounds."""
    ours = _calls(kem, operation, options)
    calls: dict[Any, Callable[[], object]] = {**ours}
    if peer:
        calls["peer"] = peer.calls[operation]
    if any(load.threads > 1 for load in ours):
        calls |= _arithmetic(options.batch * NBAR * kem.params.n**2, options)
    with step(f"Timing {operation} of {kem.params} beside the library"):
        return list(ours), seconds(race(calls, options.rounds))


def _time_columns(load: _Load, times: _Times, peer_symbol: str | None) -> dict[str, Any]:
    each = times[load] / load.batch
    columns: dict[str, Any] = {"microseconds": np.median(each) * 1e6}
    if peer_symbol:
        columns |= {"peer_symbol": peer_symbol, "peer_microseconds": np.median(times["peer"]) * 1e6}
        columns |= _interval("speedup", times["peer"] / each)
    if load.threads > 1:
        columns |= _interval("thread_speedup", times[load._replace(threads=1)] / times[load])
        columns |= _interval("machine_speedup", times["serial"] / times["parallel"])
    return columns


def _rows(p: Params, peer: Peer | None, options: _Options) -> Iterator[dict[str, Any]]:
    kem, profiled = KEM(p, options.strategy, isa=options.isa), _ProfiledKEM(p, options)
    for index, operation in enumerate(OPERATIONS):
        loads, times = _timed(kem, operation, peer, options)
        for load in loads:
            row = {"params": p.name, "operation": operation, **load._asdict()}
            row |= _time_columns(load, times, peer.symbols[index] if peer else None)
            if load.threads == 1:
                call = checked_call(profiled, operation, load.batch, prepared=options.prepared)
                row |= profiled.shares(call, repeats=21 if load.batch == 1 else 3)
            yield row


def _measure(sets: list[Params], library: str | None, symbols: str | None, options: _Options) -> pd.DataFrame:
    peers = load_peers(library, symbols) if library else {}
    if peers:
        sets = list(dict.fromkeys(_counterpart(p, peers) for p in sets or peers))
    sets = sets or [p for p in SETS if p.len_salt]
    return pd.DataFrame(row for p in sets for row in _rows(p, peers.get(p), options))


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
) -> pd.DataFrame:
    """A row for each set, operation and batch size: microseconds for one operation, and each stage's share of them.

    `peer` is a shared library to time in the same rounds; `symbols` is a pattern for its names if they are unusual.
    The sets default to the library's, or else to the six salted ones.
    """
    sets = [lookup(p) for p in ([params] if isinstance(params, str | Params) else params)]
    counts = integer("batch", batch, 1), integer("threads", threads, 1, 256)
    options = _Options(strategy, isa, *counts, prepared, integer("rounds", rounds, MIN_ROUNDS, MOST_ROUNDS))
    memory.require(batch * 3 * SETS[-1].length("ct"), f"A batch of {batch:,}")
    if peer is None and symbols is not None:
        raise InputError("A pattern of symbols needs a library: give --peer too.")
    if peer is None:
        return _measure(sets, None, None, options)
    return isolated(_measure, sets, os.fspath(peer), symbols, options)
