"""Table 2, measured and published side by side."""

from typing import Any

import numpy as np
import pandas as pd

from frodolab.paper import published
from frodolab.paper.experiments import SHARED_AS
from frodolab.results.analysis import groups
from frodolab.results.statistics import Estimate, estimate

LABELS = {
    ("as", "stored"): "AS + E, A stored",
    ("sa", "stored"): "S'A + E', A stored",
    ("as", "aes"): "AS + E, A generated",
    ("sa", "aes"): "S'A + E', A generated",
    ("keygen", "aes"): "keypair",
    ("encaps", "aes"): "enc",
    ("decaps", "aes"): "dec",
}


def times(cell: pd.DataFrame, operation: str, strategy: str) -> "pd.Series[float]":
    """A contender's seconds in one cell, by round."""
    return cell[(cell["operation"] == operation) & (cell["strategy"] == strategy)].set_index("round")["seconds"]


def paired(numerator: "pd.Series[float]", denominator: "pd.Series[float]") -> Estimate | None:
    ratios = (numerator / denominator).dropna()
    return estimate(ratios) if len(ratios) else None


def table2(frame: pd.DataFrame) -> pd.DataFrame:
    """A row for each entry of the table. Ratios are to `transpose`, which stands in for the paper's x64."""
    rows = []
    for key, part in groups(frame[frame["experiment"] == "table2"], ["isa", "n"]):
        for operation, source in LABELS:
            cell = part[part["source"] == source]
            for strategy in (*published.STRATEGIES, "tiled", "auto"):
                if entry := _entry(cell, key["n"], operation, source, strategy):
                    rows.append({**key, "operation": operation, "source": source, "strategy": strategy, **entry})
    return pd.DataFrame(rows)


def _entry(cell: pd.DataFrame, n: int, operation: str, source: str, strategy: str) -> dict[str, Any] | None:
    def measured(name: str) -> "pd.Series[float]":
        shared = operation in ("as", "keygen") and name in published.STRATEGIES
        return times(cell, operation, SHARED_AS.strategy if shared else name)

    ratio = paired(measured(strategy), measured("transpose"))
    if ratio is None:
        return None
    known = strategy in published.STRATEGIES and (n, operation, source) in published.TABLE2
    theirs, x64 = (published.kilocycles(n, operation, source, s) if known else np.nan for s in (strategy, "transpose"))
    return {
        "microseconds": measured(strategy).median() * 1e6,
        "ratio": ratio.value,
        "ratio_low": ratio.low,
        "ratio_high": ratio.high,
        "published_kilocycles": theirs,
        "published_ratio": theirs / x64,
    }


def laid_out(table: pd.DataFrame) -> pd.DataFrame:
    """One instruction set's entries as the paper arranges them, as text."""

    def text(value: float, ratio: float, strategy: str) -> str:
        return f"{value:,.0f}" if strategy == "transpose" else f"{value:,.0f} ({ratio:.2f})"

    rows = []
    for key, part in groups(table, ["n", "operation", "source"]):
        entries = part.to_dict("records")
        rows.append(
            {"n": key["n"], "function": LABELS[key["operation"], key["source"]]}
            | {f"{e['strategy']}\nmeasured\nµs": text(e["microseconds"], e["ratio"], e["strategy"]) for e in entries}
            | {
                f"{name}\npublished\nkcycles": text(e["published_kilocycles"], e["published_ratio"], e["strategy"])
                for name, e in zip(("x64", "Strassen", "RWCF"), entries, strict=False)
            }
        )
    wide = pd.DataFrame(rows).fillna("")
    return wide[sorted(wide.columns, key=lambda name: "published" in name)]
