"""The report: one HTML file with its figures inside."""

import html
import string
from collections.abc import Iterable, Iterator, Mapping
from importlib import resources

import pandas as pd

from frodolab.paper import published
from frodolab.paper.claims import TOLERANCE, VERDICTS, claims
from frodolab.paper.experiments import PAPER_ISA
from frodolab.paper.questions import answers
from frodolab.paper.table import laid_out, table2
from frodolab.report import page
from frodolab.report.page import tag
from frodolab.results import analysis
from frodolab.results.run import Results
from frodolab.results.samples import CELL


def _table(frame: pd.DataFrame) -> str:
    return page.table(frame, VERDICTS)


def _images(images: Mapping[str, bytes], stems: Iterable[str]) -> Iterator[str]:
    return (page.image(stem, svg) for stem, svg in images.items() if stem.startswith(tuple(stems)))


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


def _section(isa: str, samples: pd.DataFrame, images: Mapping[str, bytes]) -> Iterator[str]:
    yield tag("h2", conditions(isa))
    if len(table := table2(samples)):
        yield tag("h3", "Table 2")
        yield tag("p", "In parentheses, the ratio to transpose, which is the paper's x64. As in the paper, its three "
                  "strategies share one routine for AS + E, so that and keypair are measured once. "
                  "The published ratios are worked out from the published cycle counts.")  # fmt: skip
        yield _table(laid_out(table))
        yield from _images(images, [f"table2-{isa}"])
    if len(batched := samples[samples["experiment"] == "figure2"]):
        yield tag("h3", "Figure 2")
        yield from _images(images, [f"figure2-{isa}-"])
        yield _table(crossovers_by_size(batched))
    if "decaps" in set(samples["experiment"]):
        yield tag("h3", "Whole decapsulations in batches")
        yield tag(
            "p", "The paper batches the product alone. These are whole operations of the salted sets, from key bytes."
        )
        yield from _images(images, [f"decaps-{isa}-"])
    if len(judged := claims(samples)):
        yield tag("h3", f"The paper's claims: {tally(judged)}")
        yield _table(_claims_by_size(judged))
    for key, part in analysis.groups(answers(samples), ["experiment", "question"]):
        yield tag("h3", key["question"])
        if key["experiment"] == "shake":
            yield tag("p", "RWCF's lead over x64 cannot be tested here: SHAKE cannot generate A by columns.")
        yield _table(part[["source", "n", "answer"]].rename(columns={"source": "A"}))
        yield from _images(images, [f"{key['experiment']}-{isa}"])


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


def report(results: Results, images: Mapping[str, bytes]) -> str:
    """`images` are the figures as SVG, by their stems."""
    machine = results.record.get("machine", {})
    facts = [
        (k, "\n".join(f"{a}: {b}" for a, b in v.items()) if isinstance(v, dict) else v) for k, v in machine.items()
    ]
    sections = (_section(key["isa"], part, images) for key, part in analysis.groups(results.frame, ["isa"]))
    texts = {
        "citation": published.CITATION,
        "their_machine": published.MACHINE,
        "cpu": results._cpu,
        "started": results.record.get("started", "at an unrecorded time"),
        "rounds": results.frame.groupby(CELL)["round"].nunique().min(),
        "tolerance": f"{TOLERANCE:.0%}",
    }
    template = resources.files(__package__).joinpath("report.html").read_text(encoding="utf-8")
    body = string.Template(template).substitute(
        {name: html.escape(str(text)) for name, text in texts.items()},
        notes="\n".join(tag("p", note, "not-confirmed") for note in _notes(results)),
        body="\n".join(part for section in sections for part in section),
        machine=_table(pd.DataFrame(facts, columns=["", "value"])),
    )
    return page.page("The Matrix Reloaded, reproduced", body)
