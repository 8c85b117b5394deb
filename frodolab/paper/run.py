"""Reproduce "The Matrix Reloaded" on this machine."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from frodolab.bench import runner
from frodolab.bench.engine.campaign import Effort, checked_budget
from frodolab.bench.engine.shares import time_shares
from frodolab.bench.peers.product import product_peers
from frodolab.errors import InputError, UnsupportedError, choice
from frodolab.paper import causes, experiments
from frodolab.paper.published import STRATEGIES
from frodolab.paper.reproduction import Reproduction
from frodolab.results.cells import Cell, Place
from frodolab.simd.isa import Isa, available, resolve
from frodolab.strategies.amx import Amx
from frodolab.strategies.auto import self_test
from frodolab.strategies.problem import Problem

Library = str | os.PathLike[str]

_FULL, _QUICK = Effort(processes=9, budget=60), Effort(processes=3, budget=15)


def reproduce(
    out: runner.Out | None = None,
    *,
    quick: bool = False,
    only: str | Iterable[str] = experiments.EXPERIMENTS,
    isa: str = "auto",
    resume: bool = False,
    overwrite: bool = False,
    progress: bool = True,
    peer: Library | Iterable[Library] = (),
    budget: float | None = None,
) -> Reproduction:
    """Measure Table 2, Figure 2 and the paper's open questions: under the paper's conditions, and then with `isa`.

    With `out`, that folder gets the samples as they are finished, and then the figures and the report. `resume` goes on
    with the run in it, under the settings that it was started with. `only` picks from "table2", "figure2", "decaps",
    "levels", "shake", "panel" and, on a CPU with a matrix unit, "amx". Each `peer` is a build of the official code to
    time beside ours. For up to `budget` seconds, rounds are added where intervals are wide.
    """
    peers = product_peers([peer] if isinstance(peer, str | os.PathLike) else peer)
    if resume:
        results = runner.resume(runner.Job("reproduce", [], peers), out, progress)
    else:
        names = [only] if isinstance(only, str) else only
        chosen = [choice("experiment", name, experiments.EXPERIMENTS) for name in names]
        if not chosen:
            raise InputError("`only` names no experiment.")
        effort = _QUICK if quick else _FULL
        effort = effort if budget is None else effort._replace(budget=checked_budget(budget))
        on_the_unit = "amx" in chosen and _can_measure_amx(resolve(isa), required=set(chosen) == {"amx"})
        passes = experiments.passes(str(isa), resolve(isa).name, available(), quick, on_the_unit)
        places = {name: Place(each.source, passes[0].isa, each.n, each.batch) for name, each in peers.items()}
        job = runner.Job("reproduce", experiments.cells(passes, chosen, places), peers)
        results = runner.run(job, effort, out, overwrite, progress, profiles=lambda: _profiles(job.cells))
    reproduction = Reproduction(results.frame, results.record)
    if out is not None:
        reproduction._publish(Path(out), overwrite=overwrite)
    return reproduction


def _can_measure_amx(isa: Isa, required: bool) -> bool:
    """Where it cannot, the other experiments go on without it."""
    reason = Amx().refusal(Problem(isa, "sa", "stored", 1, 1, 1))
    if reason and required:
        raise UnsupportedError(reason)
    return required or (not reason and self_test.passes(Amx(), isa))


def _profiles(cells: Sequence[Cell]) -> dict[str, dict[str, float]]:
    """Where the time of the paper's strategies goes, in the first pass, for one operation and for the largest batch."""
    wanted = {
        (cell.place, who)
        for cell in cells
        if cell.isa == cells[0].isa and cell.experiment in ("table2", "figure2", "shake") and cell.batch in (1, 128)
        for who in cell.contenders
        if who.operation == "sa" and who.strategy in STRATEGIES
    }
    return {causes.key(place, who.strategy): time_shares(place, who) for place, who in sorted(wanted)}
