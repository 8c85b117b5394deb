"""The sections of the reproduction's report."""

from collections.abc import Iterator, Sequence

import pandas as pd

from frodolab.paper import published
from frodolab.paper.claims import CONFIRMED, NOT_CONFIRMED, TOLERANCE, VERDICTS, WITHIN_NOISE, claims
from frodolab.paper.experiments import PAPER_ISA
from frodolab.paper.questions import answers
from frodolab.paper.table import laid_out, table2
from frodolab.report.page import Section
from frodolab.results import analysis
from frodolab.results.run import Results
from frodolab.results.samples import CELL

TITLE = "The Matrix Reloaded, reproduced"

_TONES = {CONFIRMED: "good", NOT_CONFIRMED: "bad", WITHIN_NOISE: "neutral"}
_OPENING = """{citation}, measured again by frodolab on {cpu}, starting {started}. Every number is measured here unless
it is labelled published. The paper counts cycles on {their_machine}; we measure wall time on one thread, so only ratios
compare."""
_TABLE_2 = """In parentheses, the ratio to transpose, which stands in for the paper's x64 and is a better routine (see
the method). As in the paper, the three strategies share one routine for AS + E, so that and keypair are measured once.
The published ratios are worked out from the published cycle counts."""
_DECAPS = "The paper batches the product alone. These are whole operations of the salted sets, from key bytes."
_SHAKE = "RWCF's lead over x64 cannot be tested here: SHAKE cannot generate A by columns."
_METHOD = """Each result is checked against an exact product before it is timed. All strategies of one size are timed in
each of at least {rounds} rounds, in a shuffled order. A ratio is the median of the ratios within rounds, and the
brackets hold its 95% interval (sign test). An interval covers the noise within this run, not the differences between
runs or machines, and among many intervals about one in twenty misses.

A claim is confirmed if our interval lies inside the claimed range, not confirmed if it lies outside, and within noise
otherwise. “About” means within {tolerance:.0%}. Where the paper gives two figures for one gain, the range covers both.
A crossover is the batch size from which switching strategies gains the most, with an interval from resampling the
rounds; it is confirmed if that interval holds the published size and spans at most a factor of two. The paper does not
say whether A was stored for its Figure 2, so both cases are set beside it.

Our transpose follows the paper's Algorithm 3, but is a better routine than its x64: the transposition and the inner
products are vectorised as carefully as RWCF is. So a gain over it is smaller than the published gain over x64. A is
generated inside the timed part by our own AES, which takes two of the ten rounds from a table, for every strategy
alike."""


def conditions(isa: str) -> str:
    return "The paper's conditions (avx2)" if isa == PAPER_ISA else f"Beyond the paper's conditions ({isa})"


def tally(judged: pd.DataFrame) -> str:
    return ", ".join(f"{(judged['verdict'] == verdict).sum()} {verdict}" for verdict in VERDICTS)


def _claims_by_size(judged: pd.DataFrame) -> pd.DataFrame:
    rows = [
        {"claim": key["claim"], "A": key["source"]}
        | {
            f"n = {r['n']}": f"{r['verdict']}\n{r['measured']}\npublished: {r['published']}"
            for r in part.to_dict("records")
        }
        for _, same_claim in analysis.groups(judged, ["claim"])
        for key, part in analysis.groups(same_claim, ["claim", "source"])
    ]
    return pd.DataFrame(rows).fillna("")


def _pass(isa: str, samples: pd.DataFrame, figures: Sequence[str]) -> Iterator[Section]:
    def drawn(experiment: str) -> list[str]:
        return [stem for stem in figures if stem.startswith(f"{experiment}-{isa}")]

    yield Section(conditions(isa))
    if len(table := table2(samples)):
        yield Section("Table 2", _TABLE_2, laid_out(table), drawn("table2"), level=3)
    if len(batched := samples[samples["experiment"] == "figure2"]):
        yield Section("Figure 2", "", crossovers_by_size(batched), drawn("figure2"), level=3)
    if drawn("decaps"):
        yield Section("Whole decapsulations in batches", _DECAPS, figures=drawn("decaps"), level=3)
    if len(judged := claims(samples)):
        yield Section(f"The paper's claims: {tally(judged)}", table=_claims_by_size(judged), level=3, tones=_TONES)
    for key, part in analysis.groups(answers(samples), ["experiment", "question"]):
        text = _SHAKE if key["experiment"] == "shake" else ""
        shown = part[["source", "n", "answer"]].rename(columns={"source": "A"})
        yield Section(key["question"], text, shown, drawn(key["experiment"]), level=3)


def crossovers_by_size(samples: pd.DataFrame) -> pd.DataFrame:
    """Where Strassen overtakes RWCF in Figure 2."""
    found = analysis.crossovers(samples[samples["strategy"].isin(["rwcf", "strassen"])], "rwcf")
    wide = found.pivot(index="n", columns="source", values="crossover").fillna("")
    wide = wide.rename(columns={"stored": "measured, A stored", "aes": "measured, A generated"}).reset_index()
    return wide.assign(published=[f"{published.CROSSOVER_ROWS.get(n, '?')} rows" for n in wide["n"]])


def _notes(results: Results) -> Iterator[str]:
    if not results.record.get("finished", True):
        yield "This run is unfinished, so parts are missing."
    if PAPER_ISA not in set(results.frame["isa"]):
        yield "Nothing here was measured with AVX2, the paper's instruction set."
    points = analysis.summary(results.frame, None).query("strategy != baseline")
    if (wide := (points["ratio_high"] / points["ratio_low"] > 1.2).mean()) > 0.1:
        yield f"The machine was noisy: {wide:.0%} of the intervals span more than 20%."


def _machine(results: Results) -> pd.DataFrame:
    def text(value: object) -> object:
        return "\n".join(f"{name}: {item}" for name, item in value.items()) if isinstance(value, dict) else value

    facts = [(name, text(value)) for name, value in results.record.get("machine", {}).items()]
    return pd.DataFrame(facts, columns=["", "value"])


def sections(results: Results, figures: Sequence[str]) -> Iterator[Section]:
    """`figures` are the stems of those that were drawn."""
    opening = _OPENING.format(
        citation=published.CITATION,
        cpu=results._cpu,
        started=results.record.get("started", "at an unrecorded time"),
        their_machine=published.MACHINE,
    )
    yield Section("", opening, warnings=list(_notes(results)))
    for key, samples in analysis.groups(results.frame, ["isa"]):
        yield from _pass(key["isa"], samples, figures)
    rounds = results.frame.groupby(CELL)["round"].nunique().min()
    yield Section("Method", _METHOD.format(rounds=rounds, tolerance=TOLERANCE))
    yield Section("Machine", table=_machine(results))
