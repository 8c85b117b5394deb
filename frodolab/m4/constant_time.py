"""Two calls that differ only in their secrets must take the same branches, and touch the same addresses."""

import numpy as np

from frodolab.m4.core import Call, Outcome, Window, emulate, quoted
from frodolab.m4.instructions import decode


def _first_difference(one: Outcome, other: Outcome) -> int:
    differing = np.flatnonzero(one.log["trace"] != other.log["trace"])
    return int(differing[0]) if len(differing) else len(one.log) - 1


def leak(calls: tuple[Call, Call], outcomes: tuple[Outcome, Outcome]) -> str | None:
    """Where they first part. The logs say roughly when, and a second pair of runs looks closely there."""
    if outcomes[0].trace == outcomes[1].trace:
        return None
    closely = Window(_first_difference(*outcomes) << Window().shift, 0)
    first, second = (emulate(call, closely) for call in calls)
    index, image = _first_difference(first, second), calls[0].image
    pcs = sorted({int(each.log["pc"][index]) for each in (first, second)} - {0})
    if len(pcs) > 1:
        return f"a secret decides whether {quoted(image, pcs[0])} runs"
    what = "branch" if decode(image.code_at(pcs[0])).branches else "address"
    return f"the {what} at {quoted(image, pcs[0])} depends on a secret"
