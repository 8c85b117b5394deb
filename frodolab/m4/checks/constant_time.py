"""Two calls that differ only in their secrets must agree in all that decides their time.

That is: the branches, the addresses, the operands of divisions, and which instructions an IT block skips, unless the
skipped one takes as long either way.
"""

import numpy as np

from frodolab.m4.emulator.core import Call, Outcome, Window, emulate, quoted
from frodolab.m4.emulator.instructions import decode


def _first_difference(one: Outcome, other: Outcome) -> int:
    differing = np.flatnonzero(one.log["trace"] != other.log["trace"])
    return int(differing[0]) if len(differing) else len(one.log) - 1


def leak(calls: tuple[Call, Call], outcomes: tuple[Outcome, Outcome]) -> str | None:
    """Say where the calls first part, if they do. The logs tell roughly when, and two more runs look closely there."""
    if outcomes[0].trace == outcomes[1].trace:
        one, other = (sum(outcome.cycles.values()) for outcome in outcomes)
        return None if one == other else f"a secret decides whether it takes {one:,} or {other:,} cycles"
    closely = Window(_first_difference(*outcomes) << Window().shift, 0)
    first, second = (emulate(call, closely) for call in calls)
    index, image = _first_difference(first, second), calls[0].image
    pcs = sorted({int(each.log["pc"][index]) for each in (first, second)} - {0})
    if len(pcs) > 1:
        return f"a secret decides whether {quoted(image, pcs[0])} runs"
    instruction = decode(image.code_at(pcs[0]))
    what = (
        "the branch" if instruction.branches else "the time of the division" if instruction.timed_by else "the address"
    )
    return f"{what} at {quoted(image, pcs[0])} depends on a secret"
