"""Does the paper's Table 2 depend on the instruction set? One operation's S'A + E', on each that this CPU runs.

It prints each strategy's time ÷ RWCF's, beside the ratio of the published cycle counts. Add a strategy of your own to
STRATEGIES, or "shake" to SOURCES if you leave out `x64` and `transpose`. A sweep generates A faster than the paper did,
so the stored rows are the ones to compare.
"""

import pandas as pd

import frodolab
from frodolab.paper import published

STRATEGIES = ["rwcf", "x64", "strassen", "transpose"]
SOURCES = ["stored", "aes"]
PLACE = ["source", "n", "strategy"]


def published_ratio(source: str, n: int, strategy: str) -> float | None:
    if strategy not in published.STRATEGIES or (n, "sa", source) not in published.TABLE2:
        return None
    return published.kilocycles(n, "sa", source, strategy) / published.kilocycles(n, "sa", source, "rwcf")


summaries = [
    frodolab.sweep(STRATEGIES, batches=1, source=SOURCES, isa=isa, rounds=31).summary(baseline="rwcf")
    for isa in frodolab.info()["instruction_sets"]
]
table = pd.concat(summaries).query("strategy != baseline").pivot(index=PLACE, columns="isa", values="ratio")
table["published"] = [published_ratio(*place) for place in table.index]
print("Measured time ÷ that of rwcf")
print(table.round(2).to_string())
