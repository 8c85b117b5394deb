"""This module holds the result of `explain`, and formats it as text."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from frodolab.bench.engine import shares
from frodolab.bench.engine.hot_loop import Loop
from frodolab.simd.sampler import CAN_SAMPLE

_LINES_SHOWN = 120
_PARTS = (shares.GENERATING, "packing", shares.MULTIPLYING, shares.BOTH, "adding", shares.PYTHON)
_COUNTS = {
    "multiplications": "multiplications",
    "byte_multiplications": "  of bytes, on the matrix unit",
    "additions": "additions",
    "generated": "entries of A generated",
    "scratch_bytes": "bytes of workspace",
    "steps": "steps",
}


@dataclass(repr=False)
class Explanation:
    """An Explanation shows where the time of a product goes, for one or more strategies. It prints as a table.

    Attributes:
        problem: A description of the product that was measured.
        parts: A row for each strategy and part of its work, such as generating or multiplying. It has the part's
            `seconds`, its `share` of the whole time, and its speed as a fraction of the core's peak (`of_limit`).
        totals: A row for each strategy, with its `seconds`, its `ratio` to the first strategy, and its counts of
            operations, of workspace and of steps.
        loops: The hottest multiplying loop of each strategy, or None if none was found. Finding it needs Linux.
        notes: Sentences on how to read the numbers.
    """

    problem: str
    parts: pd.DataFrame
    totals: pd.DataFrame
    loops: dict[str, Loop | None]
    notes: list[str]

    def __repr__(self) -> str:
        names = list(self.totals["strategy"])
        columns = [["", "measured µs (share; of the limit)"], *([name, ""] for name in names)]
        for label, cells in self._rows():
            for column, text in zip(columns, [label, *cells], strict=True):
                column.append(text)
        listings = [[f"{name}: the hottest multiplying loop", *_listing(self.loops[name])] for name in names]
        return "\n\n".join([self.problem, _side_by_side(columns), _side_by_side(listings), *self.notes])

    def _rows(self) -> Iterator[tuple[str, list[str]]]:
        totals, parts = self.totals.to_dict("records"), self.parts.set_index(["strategy", "part"]).to_dict("index")
        for part in (part for part in _PARTS if part in set(self.parts["part"])):
            yield f"  {part}", [_timing(parts.get((row["strategy"], part))) for row in totals]
        yield "  in all", [f"{row['seconds'] * 1e6:9,.1f} ({row['ratio']:.2f} of the first)" for row in totals]
        for count, label in _COUNTS.items():
            if count != "byte_multiplications" or any(row[count] for row in totals):
                yield label, [f"{row[count]:,}" for row in totals]
        loops = list(self.loops.values())
        yield "instructions in the loop", [str(len(loop.assembly)) if loop else "" for loop in loops]
        for kind in dict.fromkeys(kind for loop in loops if loop for kind in loop.mix):
            yield f"  {kind}", [str(loop.mix.get(kind, 0)) if loop else "" for loop in loops]
        yield "  spills (vectors on the stack)", [str(loop.spills) if loop else "" for loop in loops]


def _timing(part: Any) -> str:
    if part is None:
        return ""
    limit = "" if np.isnan(part["of_limit"]) else f"; {part['of_limit']:.0%}"
    return f"{part['seconds'] * 1e6:9,.1f} ({part['share']:.0%}{limit})"


def _listing(loop: Loop | None) -> list[str]:
    if loop is None:
        return ["None was found." if CAN_SAMPLE else "It can be found only on Linux."]
    more = len(loop.assembly) - _LINES_SHOWN
    lines = [f"  {line}" for line in loop.assembly[:_LINES_SHOWN]] + [f"  … and {more} more"] * (more > 0)
    return [f"loop:  ({loop.share:.0%} of the multiplying time)", *lines]


def _side_by_side(columns: list[list[str]]) -> str:
    widths = [max(map(len, column)) + 3 for column in columns]
    rows = itertools.zip_longest(*columns, fillvalue="")
    return "\n".join("".join(map(str.ljust, row, widths)).rstrip() for row in rows)
