"""Answers to what the paper leaves open."""

import itertools
from collections.abc import Iterator
from typing import Any

import pandas as pd

from frodolab.results import analysis
from frodolab.results.statistics import Estimate

QUESTIONS = {
    "levels": "Do more levels of Strassen pay, and from which batch size?",
    "levels-tiled": "Does Strassen pay over our best cubic kernel?",
    "shake": "Do the results carry over to SHAKE?",
    "panel": "Is 8 the best panel?",
}


def _ratios(samples: pd.DataFrame, batch: int) -> dict[str, Estimate]:
    """To the baseline, which is itself left out."""
    rows = analysis.summary(samples[samples["batch"] == batch], None).query("strategy != baseline")
    return {r["strategy"]: Estimate(r["ratio"], r["ratio_low"], r["ratio_high"]) for r in rows.to_dict("records")}


def _crossover(samples: pd.DataFrame, strategy: str, baseline: str) -> Any:
    return analysis.crossovers(samples[samples["strategy"].isin([strategy, baseline])], baseline).iloc[0]


def _levels(samples: pd.DataFrame) -> str:
    base, batch = analysis.baseline_of(samples, None), samples["batch"].max()
    ratios = _ratios(samples, batch)  # by ascending depth
    ladder = [base, *ratios]
    steps = [_crossover(samples, deeper, shallower) for shallower, deeper in itertools.pairwise(ladder)]
    gains = itertools.takewhile(lambda step: pd.notna(step["batch_low"]), steps)  # beating a loser is no gain
    paying = [f"level {level} pays: {step['crossover']}" for level, step in enumerate(gains, 1)]
    best = min(ratios, key=ratios.__getitem__)
    verdict = "; ".join(paying).capitalize() if paying else "No level pays in range"
    return f"{verdict}. At batch {batch} the best depth is {ladder.index(best)}, at {ratios[best]} of {base}'s time."


def _shake(samples: pd.DataFrame) -> str:
    first, last = samples["batch"].min(), samples["batch"].max()
    return (
        f"Strassen takes {_ratios(samples, first)['strassen']} of RWCF's time at batch {first} and "
        f"{_ratios(samples, last)['strassen']} at {last}. "
        f"Crossover: {_crossover(samples, 'strassen', 'rwcf')['crossover']}."
    )


def _panel(samples: pd.DataFrame) -> str:
    ratio, name = min((ratio, name) for name, ratio in _ratios(samples, 1).items())
    verdict = "Yes" if ratio.low > 1 else "No" if ratio.high < 1 else "It ties"
    return f"{verdict}: the best other, {name}, takes {ratio} of its time."


_ANSWERS = {"levels": _levels, "levels-tiled": _levels, "shake": _shake, "panel": _panel}


def answers(frame: pd.DataFrame) -> pd.DataFrame:
    def rows() -> Iterator[dict[str, Any]]:
        for key, samples in analysis.groups(frame, ["experiment", "isa", "source", "n"]):
            if (experiment := key["experiment"]) in _ANSWERS and samples["strategy"].nunique() > 1:
                yield {**key, "question": QUESTIONS[experiment], "answer": _ANSWERS[experiment](samples)}

    return pd.DataFrame(rows(), columns=["experiment", "isa", "source", "n", "question", "answer"])
