"""Each claim of the paper beside our measurement.

A claim says that a ratio of times lies in a range. It is confirmed if our 95% interval lies inside that range, not
confirmed if it lies outside, and within noise if it straddles an end.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd

from frodolab.paper import published
from frodolab.paper.experiments import SHARED_AS
from frodolab.paper.table import paired, times
from frodolab.params import NBAR
from frodolab.results import analysis
from frodolab.results.cells import Contender
from frodolab.results.statistics import Estimate

CONFIRMED, NOT_CONFIRMED, WITHIN_NOISE = VERDICTS = "confirmed", "not confirmed", "within noise"
TOLERANCE = 0.10  # what "about" means for a published ratio
FASTER, SLOWER = (0.0, 1.0), (1.0, math.inf)

X64, STRASSEN, RWCF = (Contender("sa", name) for name in published.STRATEGIES)
_LARGE, _MEDIUM = 128, 32  # batch sizes


class Claim(NamedTuple):
    claim: str
    published: str
    measured: str
    verdict: str


def verdict(measured: Estimate, claimed: tuple[float, float]) -> str:
    if claimed[0] < measured.low and measured.high < claimed[1]:
        return CONFIRMED
    return NOT_CONFIRMED if measured.high < claimed[0] or claimed[1] < measured.low else WITHIN_NOISE


def _about(ratio: float) -> tuple[float, float]:
    return ratio * (1 - TOLERANCE), ratio * (1 + TOLERANCE)


def _ratio(samples: pd.DataFrame, batch: int, numerator: Contender, denominator: Contender) -> Estimate | None:
    cell = samples[samples["batch"] == batch]
    return paired(times(cell, *numerator), times(cell, *denominator))


def _judge(claim: str, theirs: str, ours: Estimate | None, claimed: tuple[float, float]) -> Iterator[Claim]:
    if ours is not None:
        yield Claim(claim, theirs, f"{ours}", verdict(ours, claimed))


def _single(samples: pd.DataFrame, n: int, source: str) -> Iterator[Claim]:
    whole = [
        (claim.format(operation.title()), Contender(operation, strategy), Contender(operation, "transpose"), claimed)
        for operation in (("encaps", "decaps") if source == "aes" else ())
        for claim, strategy, claimed in (
            ("RWCF makes {} faster (RWCF ÷ x64)", "rwcf", FASTER),
            ("RWCF makes {} faster by about the published share, up to 22% (RWCF ÷ x64)", "rwcf", None),
            ("Strassen makes {} faster (Strassen ÷ x64)", "strassen", FASTER),
        )
    ]
    for claim, top, bottom, claimed in (
        ("RWCF is faster than x64 (RWCF ÷ x64)", RWCF, X64, FASTER),
        ("RWCF is faster than x64 by about the published factor (RWCF ÷ x64)", RWCF, X64, None),
        ("For one operation Strassen is faster than x64 (Strassen ÷ x64)", STRASSEN, X64, FASTER),
        ("For one operation Strassen is slower than RWCF (Strassen ÷ RWCF)", STRASSEN, RWCF, SLOWER),
        ("With x64, S'A + E' is slower than AS + E (S'A ÷ AS)", X64, SHARED_AS, SLOWER),
        ("With RWCF, S'A + E' takes about as long as AS + E (S'A ÷ AS)", RWCF, SHARED_AS, _about(1)),
        *whole,
    ):
        above, below = (published.kilocycles(n, who.operation, source, who.strategy) for who in (top, bottom))
        yield from _judge(
            claim, f"{above / below:.2f}", _ratio(samples, 1, top, bottom), claimed or _about(above / below)
        )


def _batched(samples: pd.DataFrame, n: int, source: str) -> Iterator[Claim]:
    large, medium = _ratio(samples, _LARGE, STRASSEN, RWCF), _ratio(samples, _MEDIUM, STRASSEN, RWCF)
    theirs = f"{1 - published.GAIN_OVER_RWCF[n] / 100:.2f}"
    yield from _judge("At batch 128 Strassen is faster than RWCF (Strassen ÷ RWCF)", theirs, large, FASTER)
    for name, rival, gains, (least, most) in (
        ("RWCF", RWCF, published.GAIN_OVER_RWCF, published.GAIN_RANGE_OVER_RWCF),
        ("x64", X64, published.GAIN_OVER_X64, published.GAIN_RANGE_OVER_X64),
    ):
        claim = f"At batch 128 Strassen gains {least} to {most}% over {name}, also given as "
        claim += f"{', '.join(map(str, gains.values()))}% by size (Strassen ÷ {name})"
        either = 1 - max(most, *gains.values()) / 100, 1 - min(least, *gains.values()) / 100
        yield from _judge(claim, f"{1 - gains[n] / 100:.2f}", _ratio(samples, _LARGE, STRASSEN, rival), either)
    if large and medium:
        # The two batch sizes are not paired, so take the widest interval that theirs allow.
        growth = Estimate(large.value / medium.value, large.low / medium.high, large.high / medium.low)
        claim = "Strassen's gain grows with the batch (its ratio to RWCF at batch 128 ÷ that at 32)"
        yield from _judge(claim, "below 1", growth, FASTER)
        yield _crossover(samples, published.CROSSOVER_ROWS[n], behind=max(large.low, medium.low) > 1)


def _crossover(samples: pd.DataFrame, rows: int, behind: bool) -> Claim:
    """Confirmed if our interval holds the published size and spans at most a factor of two.

    Without a crossover it is refuted only if Strassen is clearly `behind` beyond the published size.
    """
    found = analysis.crossovers(samples[samples["strategy"].isin(["rwcf", "strassen"])], "rwcf").iloc[0]
    if pd.isna(found["batch_low"]):
        outcome = NOT_CONFIRMED if behind else WITHIN_NOISE
    elif found["batch_low"] <= rows // NBAR <= found["batch_high"]:
        outcome = CONFIRMED if found["batch_high"] <= 2 * found["batch_low"] else WITHIN_NOISE
    else:
        outcome = NOT_CONFIRMED
    claim = "Strassen overtakes RWCF at the published size"
    return Claim(claim, f"batch {rows // NBAR} ({rows} rows)", found["crossover"], outcome)


def _with_shake(samples: pd.DataFrame, n: int, source: str) -> Iterator[Claim]:
    for claim, batch, claimed in (
        ("With SHAKE too, Strassen is slower for one operation (Strassen ÷ RWCF)", 1, SLOWER),
        ("With SHAKE too, Strassen is faster at batch 128 (Strassen ÷ RWCF)", _LARGE, FASTER),
    ):
        yield from _judge(claim, "expected, not measured", _ratio(samples, batch, STRASSEN, RWCF), claimed)


def _panel(samples: pd.DataFrame, n: int, source: str) -> Iterator[Claim]:
    others = {name: _ratio(samples, 1, Contender("sa", name), RWCF) for name in set(samples["strategy"]) - {"rwcf"}}
    if rivals := [(ratio, name) for name, ratio in others.items() if ratio]:
        ratio, name = min(rivals)
        claim = "Eight rows are the best panel (the best other ÷ eight)"
        yield Claim(claim, "above 1", f"{ratio}, {name}", verdict(ratio, SLOWER))


_JUDGES = {"table2": _single, "figure2": _batched, "shake": _with_shake, "panel": _panel}


def claims(frame: pd.DataFrame) -> pd.DataFrame:
    """A row for each claim, instruction set, source of A and n."""
    keys = ["isa", "experiment", "source", "n"]
    rows = [
        {**key, **claim._asdict()}
        for key, samples in analysis.groups(frame, keys)
        if key["experiment"] in _JUDGES and key["n"] in published.CROSSOVER_ROWS
        for claim in _JUDGES[key["experiment"]](samples, key["n"], key["source"])
    ]
    return pd.DataFrame(rows, columns=[*keys, *Claim._fields])
