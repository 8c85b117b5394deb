"""The rules by which a measurement confirms a claim.

A direction, such as "faster", can be confirmed or refuted on any CPU. A size, such as "by 9%", belongs to the paper's
CPU, and is only set beside ours. Either says that a ratio lies in a range. It is confirmed if our 95% interval lies
inside that range, not confirmed if it lies outside, and within noise if it straddles an end.
"""

import math
from typing import NamedTuple

from frodolab.results.statistics import Estimate

CONFIRMED, NOT_CONFIRMED, WITHIN_NOISE = VERDICTS = "confirmed", "not confirmed", "within noise"
DIRECTION, SIZE = "direction", "size"

TIE = 0.01  # a smaller difference comes and goes between runs, so it gives no direction
GAIN_TOLERANCE, LEAST_TOLERANCE = 1 / 3, 0.025  # a share of the published gain, but at least this share of the time
ABOUT_EQUAL = 0.1
CROSSOVER_FACTOR = 1.5


class Range(NamedTuple):
    kind: str
    low: float
    high: float


FASTER, SLOWER = Range(DIRECTION, 0, 1), Range(DIRECTION, 1, math.inf)


def about_this_gain(published_ratio: float) -> Range:
    tolerance = max(GAIN_TOLERANCE * abs(1 - published_ratio), LEAST_TOLERANCE)
    return Range(SIZE, published_ratio - tolerance, published_ratio + tolerance)


def about_equal(published_ratio: float) -> Range:
    """The paper calls it a tie, so there is no gain to take a share of."""
    return Range(SIZE, published_ratio - ABOUT_EQUAL, published_ratio + ABOUT_EQUAL)


def about_this_batch(published: int) -> Range:
    return Range(SIZE, published / CROSSOVER_FACTOR, published * CROSSOVER_FACTOR)


def verdict(measured: Estimate, claimed: Range) -> str:
    if claimed.kind == DIRECTION and abs(measured.value - 1) < TIE:
        return WITHIN_NOISE
    if claimed.low < measured.low and measured.high <= claimed.high:
        return CONFIRMED
    return NOT_CONFIRMED if measured.high < claimed.low or claimed.high < measured.low else WITHIN_NOISE
