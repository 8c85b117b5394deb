"""Where the time of one product goes."""

import numpy as np

from frodolab.bench.entries import Example, program_for
from frodolab.matrix.source import GENERATE
from frodolab.program.profile import Profile
from frodolab.program.steps import Step
from frodolab.results.cells import Contender, Place

_PASSES_OVER_MEMORY = {"_combine": "adding", "_clear": "adding", "_copy": "adding"}
_PASSES_OVER_MEMORY |= {"_transpose": "transposing", "_transpose_plainly": "transposing"}


def _job(step: Step) -> str:
    if step.stage == GENERATE:
        return "generating"
    return _PASSES_OVER_MEMORY.get(getattr(step.action, "name", ""), "multiplying")


def time_shares(place: Place, who: Contender) -> dict[str, float]:
    """The median share of "generating", "transposing", "multiplying" and "adding", of those that it does."""
    program, example = program_for(place, who), Example(place)
    program.steps = [step._replace(stage=_job(step)) for step in program.steps]
    profile, runs = Profile(program), []
    for _ in range(15 if place.batch == 1 else 3):
        profile.run(**example.addresses)
        runs.append(profile.take())
    medians = {job: float(np.median([ticks[job] for ticks in runs])) for job in runs[0]}
    return {job: round(ticks / max(sum(medians.values()), 1), 3) for job, ticks in medians.items()}
