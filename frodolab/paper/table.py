"""Table 2, measured and published side by side."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from frodolab.paper import published
from frodolab.paper.experiments import OURS, PEERS, SHARED_AS
from frodolab.results import analysis
from frodolab.results.analysis import groups
from frodolab.results.timings import timings_by

LABELS = {
    ("as", "stored"): "AS + E, A stored",
    ("sa", "stored"): "S'A + E', A stored",
    ("as", "aes"): "AS + E, A generated",
    ("sa", "aes"): "S'A + E', A generated",
    ("keygen", "aes"): "keypair",
    ("encaps", "aes"): "enc",
    ("decaps", "aes"): "dec",
}
THEIR_NAMES = dict(zip(published.STRATEGIES, ("x64", "Strassen", "RWCF"), strict=True))


def baseline_in(samples: pd.DataFrame) -> str:
    """The first release had no x64, and measured `transpose` in its place."""
    names = set(samples["strategy"])
    return "transpose" if "transpose" in names and "x64" not in names else "x64"


def table2(samples: pd.DataFrame) -> pd.DataFrame:
    """A row for each entry of the table. Ratios are to x64."""
    parts = groups(samples[samples["experiment"] == "table2"], ["isa", "n"])
    return pd.DataFrame(key | entry for key, part in parts for entry in _entries(part, key["n"]))


def _entries(samples: pd.DataFrame, n: int) -> Iterator[dict[str, Any]]:
    keys, baseline = ["operation", "source", "strategy"], baseline_in(samples)
    seconds, cycles = timings_by(samples, keys), timings_by(samples, keys, "cycles")
    columns = {baseline if name == "x64" else name: name for name in published.STRATEGIES}  # the paper's, by our names
    for operation, source in LABELS:
        shared = operation in ("as", "keygen")
        measured = {name: (operation, source, SHARED_AS if shared else name) for name in columns}
        measured |= {name: (operation, source, name) for name in OURS if name not in columns}
        for strategy, key in measured.items():
            if key not in seconds or measured[baseline] not in seconds:
                continue
            ratio = seconds[key].over(seconds[measured[baseline]]).estimate()
            known = strategy in columns and (n, operation, source) in published.TABLE2
            theirs, their_x64 = (
                published.kilocycles(n, operation, source, columns[name]) if known else np.nan
                for name in (strategy, baseline)
            )
            yield {
                "operation": operation,
                "source": source,
                "strategy": strategy,
                "microseconds": seconds[key].estimate().value * 1e6,
                "ratio": ratio.value,
                "ratio_low": ratio.low,
                "ratio_high": ratio.high,
                "published_kilocycles": theirs,
                "published_ratio": theirs / their_x64,
                "kilocycles": cycles[key].estimate().value / 1e3 if cycles[key].values.all() else np.nan,
                "cycles_from": analysis.cycles_from(samples),
            }


def unit_of(table: pd.DataFrame) -> tuple[str, str]:
    """The column to show, and its name: cycles, if the run has them."""
    if table["kilocycles"].isna().any():
        return "microseconds", "µs"
    return "kilocycles", f"{table['cycles_from'].iloc[0]} kcycles"


def laid_out(table: pd.DataFrame) -> pd.DataFrame:
    """One instruction set's entries as the paper arranges them, as text."""
    (column, unit), baseline = unit_of(table), baseline_in(table)

    def text(value: float, ratio: float, strategy: str) -> str:
        return f"{value:,.0f}" if strategy == baseline else f"{value:,.0f} ({ratio:.2f})"

    rows = []
    for key, part in groups(table, ["n", "operation", "source"]):
        row = {"n": key["n"], "function": LABELS[key["operation"], key["source"]]}
        entries = part.to_dict("records")
        if column != "microseconds":
            row[f"{baseline}\nmeasured\nµs"] = f"{entries[0]['microseconds']:,.0f}"
        for e in entries:
            row[f"{e['strategy']}\n" + unit.replace(" ", "\n")] = text(e[column], e["ratio"], e["strategy"])
        for name, e in zip(THEIR_NAMES.values(), entries, strict=False):
            row[f"{name}\npublished\nkcycles"] = text(e["published_kilocycles"], e["published_ratio"], e["strategy"])
        rows.append(row)
    wide = pd.DataFrame(rows).fillna("")
    return wide[sorted(wide.columns, key=lambda name: "published" in name)]


def beside_peers(samples: pd.DataFrame) -> pd.DataFrame:
    """As text. Ours are in proportion to one another as theirs are, if the ratios within each pair agree."""
    rows = []
    for key, cell in groups(
        samples[samples["experiment"] == PEERS].sort_values(["n", "batch"]), ["n", "rows", "source"]
    ):
        times = {name: each for (_, name), each in timings_by(cell, ["n", "strategy"]).items()}
        ours = [name for name in ("x64", "rwcf") if name in times]
        theirs = sorted(times.keys() - ours, key=lambda name: -times[name].estimate().value)
        for name in (*ours, *theirs):
            slowest = ours[0] if name in ours else theirs[0]
            rows.append(
                {"n": key["n"], "rows": key["rows"], "A": key["source"], "routine": name}
                | {"measured µs": f"{times[name].estimate().value * 1e6:,.1f}"}
                | {f"÷ our {each}": f"{times[name].over(times[each]).estimate()}" for each in ours if each != name}
                | {
                    "÷ the slowest peer": ""
                    if name in (*ours, slowest)
                    else f"{times[name].over(times[slowest]).estimate()}"
                }
            )
    columns = ["n", "rows", "A", "routine", "measured µs", "÷ our x64", "÷ our rwcf", "÷ the slowest peer"]
    return pd.DataFrame(rows, columns=columns).fillna("")
