"""What a whole operation costs."""

import dataclasses
from typing import NamedTuple

UNITS = ("generating", "multiplying", "hashing", "sampling", "packing")


class Span(NamedTuple):
    """A unit was busy in that many of these cycles, with no gap of more than 32."""

    unit: str
    start: int
    stop: int
    busy: int


@dataclasses.dataclass(frozen=True)
class Cost:
    """Simulated. `cycles` run from inputs stored to outputs stored; `total_cycles` adds the streams."""

    operation: str  # "keygen", "encaps" or "decaps"
    masked: bool
    cycles: int
    total_cycles: int
    timeline: tuple[Span, ...] = dataclasses.field(repr=False)  # within `cycles`
