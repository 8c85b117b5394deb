"""Time whole KEM operations, beside a C library, and show where the time goes."""

import collections
import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from frodolab.batch import programs
from frodolab.batch.kem import KEM
from frodolab.bench.kem_calls import checked_call
from frodolab.bench.peer import Peer, load_peers
from frodolab.errors import InputError, integer
from frodolab.isolation import isolated, step
from frodolab.matrix.source import GENERATE
from frodolab.params import SETS, Params, lookup
from frodolab.program import memory
from frodolab.program.limits import multiply_limit
from frodolab.program.profile import Profile
from frodolab.program.steps import Executable
from frodolab.race import race, seconds
from frodolab.results.statistics import MIN_ROUNDS, estimate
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


class _ProfiledKEM(KEM):
    def __init__(self, p: Params, options: _Options) -> None:
        super().__init__(p, options.strategy, isa=options.isa)
        self._profiles: list[Profile] = []

    def _executable(self, *task: Any) -> Executable:
        if task not in self._executables:
            self._profiles.append(Profile(programs.write(self._setting, *task)))
            self._executables[task] = self._profiles[-1].program.link()
        return self._executables[task]

    def shares(self, call: Callable[[], object], repeats: int) -> dict[str, float]:
        """Each stage's median share of the compiled part of a call."""

        def once() -> list[float]:
            call()
            ticks = sum((collections.Counter(profile.take()) for profile in self._profiles), collections.Counter[str]())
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


def _rows(p: Params, peer: Peer | None, options: _Options) -> Iterator[dict[str, Any]]:
    kem, profiled = KEM(p, options.strategy, isa=options.isa), _ProfiledKEM(p, options)
    for operation in OPERATIONS:
        shapes = [(1, 1)] if operation == "keygen" else [(1, 1), (options.batch, 1), (options.batch, options.threads)]
        calls: dict[Any, Callable[[], object]] = {
            (batch, threads): checked_call(kem, operation, batch, prepared=options.prepared, threads=threads)
            for batch, threads in dict.fromkeys(shapes)
            if batch > 1 or threads == 1
        }
        others = {"peer": peer.calls[operation]} if peer else {}
        if options.threads > 1 and operation != "keygen":
            others |= _arithmetic(options.batch * 8 * p.n**2, options)
        with step(f"Timing {operation} of {p} beside the library"):
            times = seconds(race(calls | others, options.rounds))
        for batch, threads in calls:
            each = times[batch, threads] / batch
            row = {"params": p.name, "operation": operation, "batch": batch, "threads": threads}
            row["microseconds"] = np.median(each) * 1e6
            if peer:
                row["peer_symbol"] = peer.symbols[list(OPERATIONS).index(operation)]
                row |= {
                    "peer_microseconds": np.median(times["peer"]) * 1e6,
                    **_interval("speedup", times["peer"] / each),
                }
            if threads > 1:
                row |= _interval("thread_speedup", times[batch, 1] / times[batch, threads])
                row |= _interval("machine_speedup", times["serial"] / times["parallel"])
            else:
                call = checked_call(profiled, operation, batch, prepared=options.prepared)
                row |= profiled.shares(call, repeats=21 if batch == 1 else 3)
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
    options = _Options(strategy, isa, *counts, prepared, integer("rounds", rounds, MIN_ROUNDS, 10_000))
    memory.require(batch * 3 * SETS[-1].length("ct"), f"A batch of {batch:,}")
    if peer is None and symbols is not None:
        raise InputError("A pattern of symbols needs a library: give --peer too.")
    return (
        _measure(sets, None, None, options)
        if peer is None
        else isolated(_measure, sets, os.fspath(peer), symbols, options)
    )
