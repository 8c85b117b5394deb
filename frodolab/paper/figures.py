"""The figures of a reproduction."""

from collections.abc import Iterator

import pandas as pd
from matplotlib.figure import Figure

from frodolab.paper import published
from frodolab.paper.experiments import PEERS
from frodolab.paper.table import LABELS, baseline_in, table2
from frodolab.report.bars import column_of_bars
from frodolab.results import analysis
from frodolab.results.file_names import reproduction_stem
from frodolab.results.plots import SEATS, Published, batching_figure
from frodolab.terms import SOURCES


def _bars(points: pd.DataFrame, facets: list[str]) -> pd.DataFrame:
    names = {"strategy": "series", "ratio": "value", "ratio_low": "low", "ratio_high": "high"}
    return points.rename(columns=names).assign(facet=facets, x=[f"n = {n}" for n in points["n"]])


def figures(frame: pd.DataFrame, cpu: str) -> Iterator[tuple[str, Figure]]:
    """Each figure with its file's stem: the experiment, the instruction set and, for curves, the source of A.

    Figure 2 has the paper's strategies alone. Where ours were measured too, a second one adds them.
    """
    for key, samples in analysis.groups(frame, ["experiment", "isa"]):
        experiment, isa = key["experiment"], key["isa"]
        stem, where = reproduction_stem(experiment, isa), f"{isa}: measured on {cpu}"
        if experiment == "table2":
            table, baseline = table2(samples).query("operation not in ['as', 'keygen']"), baseline_in(samples)
            table = table.assign(published=table["published_ratio"].where(table["strategy"] != baseline))
            bars = _bars(table, [LABELS[row] for row in zip(table["operation"], table["source"], strict=True)])
            yield stem, column_of_bars(bars, f"One operation, {where}", f"time ÷ {baseline}", SEATS)
        elif experiment == "panel":
            points = analysis.summary(samples, "rwcf").replace({"rwcf": "rwcf(panel=8)"})
            points = points.sort_values("strategy", key=lambda names: names.str.zfill(20), kind="stable")
            bars = _bars(points, [SOURCES[source] for source in points["source"]])
            yield stem, column_of_bars(bars, f"RWCF's panel, 8 rows, {where}", "time ÷ panel 8", SEATS)
        elif experiment != PEERS:
            marks = Published("strassen", published.CROSSOVER_ROWS) if experiment == "figure2" else None
            for view, part in analysis.groups(samples, ["source"]):
                theirs = part[part["strategy"].isin([*published.STRATEGIES, baseline_in(part)])] if marks else part
                yield reproduction_stem(experiment, isa, view["source"]), _curves(theirs, cpu, marks)
                if len(theirs) < len(part):
                    yield reproduction_stem(experiment, isa, view["source"], with_ours=True), _curves(part, cpu, marks)


def _curves(samples: pd.DataFrame, cpu: str, marks: Published | None) -> Figure:
    return batching_figure(analysis.summary(samples, None), analysis.crossovers(samples, None), cpu, marks)
