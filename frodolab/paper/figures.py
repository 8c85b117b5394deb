"""The figures of a reproduction."""

from collections.abc import Iterator

import pandas as pd
from matplotlib.figure import Figure

from frodolab.paper import published
from frodolab.paper.table import LABELS, table2
from frodolab.report.bars import bar_figure
from frodolab.results import analysis
from frodolab.results.plots import SEATS, batching_figure
from frodolab.terms import SOURCES


def _bars(points: pd.DataFrame, facets: list[str]) -> pd.DataFrame:
    names = {"strategy": "series", "ratio": "value", "ratio_low": "low", "ratio_high": "high"}
    return points.rename(columns=names).assign(facet=facets, x=[f"n = {n}" for n in points["n"]])


def figures(frame: pd.DataFrame, cpu: str) -> Iterator[tuple[str, Figure]]:
    """Each figure with its file's stem: the experiment, the instruction set and, for curves, the source of A."""
    for key, samples in analysis.groups(frame, ["experiment", "isa"]):
        experiment, isa = key["experiment"], key["isa"]
        stem, where = f"{experiment}-{isa}", f"{isa}: measured on {cpu}"
        if experiment == "table2":
            table = (
                table2(samples)
                .query("operation not in ['as', 'keygen']")
                .rename(columns={"published_ratio": "published"})
            )
            table.loc[table["strategy"] == "transpose", "published"] = None
            bars = _bars(table, [LABELS[row] for row in zip(table["operation"], table["source"], strict=True)])
            yield stem, bar_figure(bars, f"One operation, {where}", "time ÷ transpose", SEATS)
        elif experiment == "panel":
            points = analysis.summary(samples, "rwcf").replace({"rwcf": "rwcf(panel=8)"})
            points = points.sort_values("strategy", key=lambda names: names.str.zfill(20), kind="stable")
            bars = _bars(points, [SOURCES[source] for source in points["source"]])
            yield stem, bar_figure(bars, f"RWCF's panel, 8 rows, {where}", "time ÷ rwcf(panel=8)")
        else:
            marks = published.CROSSOVER_ROWS if experiment == "figure2" else None
            for view, part in analysis.groups(samples, ["source"]):
                figure = batching_figure(analysis.summary(part, None), analysis.crossovers(part, None), cpu, marks)
                yield stem if view["source"] == experiment else f"{stem}-{view['source']}", figure
