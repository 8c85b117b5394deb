"""Reproduce "The Matrix Reloaded" on this machine."""

from collections.abc import Iterable
from pathlib import Path

from frodolab.bench import runner
from frodolab.errors import InputError, choice
from frodolab.paper import experiments
from frodolab.paper.reproduction import Reproduction
from frodolab.simd.isa import available, resolve


def reproduce(
    out: runner.Place | None = None,
    *,
    quick: bool = False,
    only: str | Iterable[str] = experiments.EXPERIMENTS,
    isa: str = "auto",
    resume: bool = False,
    overwrite: bool = False,
    progress: bool = True,
) -> Reproduction:
    """Measure Table 2, Figure 2 and the paper's open questions: with AVX2 like the paper, and then with `isa`.

    With `out`, that folder gets the samples as they are finished, and then the figures and the report. `resume` goes on
    with the run in it, under the settings that it was started with. `only` picks from "table2", "figure2", "decaps",
    "levels", "shake" and "panel".
    """
    if resume:
        results = runner.resume("reproduce", out, progress)
    else:
        names = [only] if isinstance(only, str) else only
        chosen = [choice("experiment", name, experiments.EXPERIMENTS) for name in names]
        if not chosen:
            raise InputError("`only` names no experiment.")
        cells = experiments.cells(quick, chosen, resolve(isa).name, available())
        results = runner.run("reproduce", cells, out, overwrite, progress)
    reproduction = Reproduction(results.frame, results.record)
    if out is not None:
        reproduction._publish(Path(out))
    return reproduction
