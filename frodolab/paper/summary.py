"""This module summarises a reproduction of Bos et al. (2021) in one screen.

The summary says whether to use Strassen, from which batch size, and which strategy is fastest on this CPU. It also
collects the answers to the paper's open questions.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import pandas as pd

from frodolab.paper import matrix_unit, prose, published, questions
from frodolab.paper.claims import CONTROLLED, LARGE, RWCF, STRASSEN, Judge, claims
from frodolab.paper.experiments import PAPER_ISA
from frodolab.paper.table import added, beside_peers, first_pass, laid_out, table2
from frodolab.paper.verdicts import CONFIRMED, FASTER, NOT_CONFIRMED, WITHIN_NOISE, verdict
from frodolab.params import NBAR
from frodolab.report.page import Section
from frodolab.results import analysis, method, winners
from frodolab.results.statistics import Estimate
from frodolab.results.timings import timings_by

QUESTIONS = questions.QUESTIONS | matrix_unit.QUESTIONS
_SOURCES = {"stored": "stored", "aes": "generated"}
_SAVED_BY_A_LEVEL = 1 / 8
_MULTIPLIES_DIFFERENTLY = 1.1  # the report remarks on RWCF's cycles if they differ from the paper's by this factor
_MOST_ANSWERS = 12  # beyond that, only those for the smallest n fit the screen
_LANES = 16  # 16-bit lanes in the paper's AVX2 vectors


class _Case(NamedTuple):
    """A _Case holds the result of Figure 2 for one n and one source of A.

    The control is Strassen's blocking with all eight products instead of seven.
    """

    n: int
    source: str
    crossover: str
    batches: tuple[int, int] | None  # the interval of the crossover
    single: Estimate | None  # Strassen's ratio to RWCF for one operation
    large: Estimate  # its ratio at batch 128 to RWCF, or to the control if that is faster
    control: Estimate | None  # the control's ratio to RWCF at batch 128


def _cases(samples: pd.DataFrame) -> Iterator[_Case]:
    curves = samples[samples["experiment"] == "figure2"].sort_values("n", kind="stable")
    for key, part in analysis.groups(curves, ["n", "source"]):
        judge = Judge(part, key["source"], key["n"])
        if key["n"] in published.CROSSOVER_ROWS and (large := judge.estimate(LARGE, STRASSEN, judge.reference())):
            found = judge.crossover()
            batches = None if pd.isna(found["batch_low"]) else (found["batch_low"], found["batch_high"])
            single, control = judge.estimate(1, STRASSEN, RWCF), judge.estimate(LARGE, CONTROLLED, RWCF)
            yield _Case(key["n"], key["source"], found["crossover"], batches, single, large, control)


def _from_to(values: Iterable[float], spec: str) -> str:
    ordered = sorted(values)
    return " to ".join(dict.fromkeys(f"{value:{spec}}" for value in (ordered[0], ordered[-1])))


def _headline(cases: list[_Case]) -> str:
    ahead = [case for case in cases if case.batches and verdict(case.large, FASTER) == CONFIRMED]
    singles = [case.single.value for case in cases if case.single]
    cost = f" For one operation it takes {_from_to(singles, '.1f')} times as long." if singles else ""
    if not ahead:
        loses = all(verdict(case.large, FASTER) == NOT_CONFIRMED for case in cases)
        ratios = _from_to((case.large.value for case in cases), ".2f")
        opening = "No" if loses else "Not clearly"
        return f"{opening}: at batch {LARGE}, Strassen takes {ratios} of the time that eight products take.{cost}"
    opening, where = "Yes, in batches", "at every n"
    if len(ahead) < len(cases):
        opening, where = "Partly", f"in {len(ahead)} of these {len(cases)} cases"
        if unclear := sum(verdict(case.large, FASTER) == WITHIN_NOISE for case in cases):
            where += f", and in {unclear} the difference is within noise"
    batches = _from_to((batch for case in ahead for batch in case.batches or ()), "d")
    gains = _from_to((100 * (1 - case.large.value) for case in ahead), ".0f")
    return (
        f"{opening}: Strassen overtakes RWCF {where}. The crossover lies at a batch of {batches}, "
        f"and Strassen saves {gains}% of the time at batch {LARGE}.{cost}"
    )


def _beside_the_paper(cases: list[_Case]) -> pd.DataFrame:
    def saved(ratio: Estimate) -> str:
        return f"{1 - ratio.value:.1%} [{100 * (1 - ratio.high):.1f}, {100 * (1 - ratio.low):.1f}]"

    return pd.DataFrame(
        {
            "n": case.n,
            "A": _SOURCES.get(case.source, case.source),
            "crossover\nmeasured": case.crossover.partition(" (")[0],
            "crossover\npublished": f"batch {published.CROSSOVER_ROWS[case.n] // NBAR}",
            f"saved at batch {LARGE}\nmeasured [95%]": saved(case.large),
            "saved\npublished": f"{published.GAIN_OVER_RWCF[case.n]}%",
        }
        for case in cases
    )


def _credit(cases: list[_Case]) -> Iterator[str]:
    """Yield sentences on whether the gain comes from Strassen's algorithm, or only from its blocking."""
    controls = [case.control for case in cases if case.control]
    if controls:
        ratios = _from_to((control.value for control in controls), ".2f")
        helped = any(verdict(control, FASTER) == CONFIRMED for control in controls)
        meaning = "Where it beats RWCF, the saving above counts from it." if helped else "Blocking alone gains nothing."
        yield f"The control, the same quarters with all eight products, takes {ratios} of RWCF's time. {meaning}"
    if any(1 - case.large.high > _SAVED_BY_A_LEVEL for case in cases):
        yield f"A level saves {_SAVED_BY_A_LEVEL:.1%} of the multiplications. Any gain beyond that is not Strassen's."


def _multipliers(samples: pd.DataFrame) -> Iterator[str]:
    """Yield a sentence if this core multiplies much faster or slower than the paper's, which moves the crossover."""
    n, alone = 640, "operation == 'sa' and source == 'stored' and strategy == 'rwcf' and batch == 1"
    single = samples.query(f"{alone} and n == {n} and isa == '{PAPER_ISA}' and cycles > 0")
    if single.empty:
        return
    steps = n * n // _LANES  # each multiplies a vector of eight rows of A for one of the eight rows of S'
    ours = next(iter(timings_by(single, ["experiment", "n"], "cycles").values())).estimate().value / steps
    theirs = 1e3 * published.kilocycles(n, "sa", "stored", "rwcf") / steps
    if max(ours, theirs) > _MULTIPLIES_DIFFERENTLY * min(ours, theirs):
        effect = "more" if ours < theirs else "less"
        yield (
            f"RWCF takes {ours:.1f} cycles here for eight vector multiplications, and {theirs:.1f} on the paper's CPU, "
            f"so Strassen's additions weigh {effect} here."
        )


def _fastest(samples: pd.DataFrame) -> Iterator[Section]:
    last = samples[(samples["isa"] == samples["isa"].iloc[-1]) & (samples["experiment"] == "figure2")]
    if last.empty or "rwcf" not in set(last["strategy"]):
        return
    found, chosen = winners.winners(last, "rwcf"), analysis.choices(last, ["source", "n", "batch"])
    names = [
        f"auto ({chosen[key]})" if name == "auto" and (key := (source, n, batch)) in chosen else name
        for source, n, batch, name in found[["source", "n", "batch_to", "strategy"]].itertuples(index=False)
    ]
    title = f"The fastest on this CPU ({last['isa'].iloc[0]}) by batch, and its speed-up over RWCF"
    yield Section(title, table=winners.by_size(found.assign(strategy=names)), level=3)


def _users_strategies(samples: pd.DataFrame) -> Iterator[Section]:
    """Yield a table of the users' curves in Figure 2, against RWCF, for each pass."""
    curves, rows = samples[samples["experiment"] == "figure2"], []
    for label in added(curves):
        for key, part in analysis.groups(curves[curves["strategy"].isin([label, "rwcf"])], ["isa", "source", "n"]):
            batches = sorted(set.intersection(*(set(part["batch"][part["strategy"] == s]) for s in (label, "rwcf"))))
            if batches:
                row = {"strategy": label, "isa": key["isa"], "A": _SOURCES.get(key["source"], key["source"])}
                row["n"] = key["n"]
                row |= {f"batch {b}": f"{questions.ratios_at(part, b)[label]}" for b in (batches[0], batches[-1])}
                rows.append(row | {"overtakes RWCF": questions.crossover_of(part, label, "rwcf").partition(" (")[0]})
    if rows:
        text = " ".join(method.packed_in_advance(curves))
        yield Section("Your strategies: time ÷ RWCF's [95%]", text, pd.DataFrame(rows).fillna(""), level=3)


def answers(frame: pd.DataFrame) -> pd.DataFrame:
    """Return a row with the open question and its answer for each experiment, instruction set, source of A and n."""
    rows = [
        {**key, "question": question.text, "answer": question.answer(samples)}
        for key, samples in analysis.groups(frame, ["experiment", "isa", "source", "n"])
        if (question := QUESTIONS.get(key["experiment"])) and samples["strategy"].nunique() > 1
    ]
    return pd.DataFrame(rows, columns=["experiment", "isa", "source", "n", "question", "answer"])


def _without_figure2(samples: pd.DataFrame) -> Iterator[Section]:
    if len(table := table2(first_pass(samples))):
        yield Section("Table 2, with the ratio to the first column in parentheses", table=laid_out(table), level=3)
        return
    found = answers(samples)
    shown = found if len(found) <= _MOST_ANSWERS else found.query("n == n.min()")
    for key, part in analysis.groups(shown, ["question"]):
        yield Section(key["question"], table=part[["isa", "source", "n", "answer"]], level=3)


def sections(samples: pd.DataFrame) -> Iterator[Section]:
    """Yield the first screen of the report, which is also all that the terminal prints."""
    judged = first_pass(samples)
    if cases := list(_cases(judged)):
        yield Section("Should you use Strassen?", _headline(cases), _beside_the_paper(cases))
        yield Section("", " ".join([*_credit(cases), *_multipliers(judged)]))
        yield from _fastest(samples)
        yield from _users_strategies(samples)
    else:
        yield from _without_figure2(samples)
    if len(peers := beside_peers(samples)):
        yield Section("Beside your builds of the official code", table=peers, level=3)
    if len(verdicts := claims(samples)):
        kinds = verdicts["kind"].unique()
        yield Section("", " ".join(f"The paper's claims of a {kind}: {prose.tally(verdicts, kind)}." for kind in kinds))
