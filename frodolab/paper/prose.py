"""The sentences that open the report, and the paragraph of method."""

from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from frodolab.paper.causes import causes
from frodolab.paper.verdicts import CONFIRMED, DIRECTION, NOT_CONFIRMED, SIZE, WITHIN_NOISE
from frodolab.results import analysis
from frodolab.results.cells import ECB
from frodolab.results.record import cells_of
from frodolab.terms import ALONE, SHARED

_MOST_CAUSES = 3


def generation(record: Mapping[str, Any], isa: str) -> str:
    """How A was generated in the pass on that instruction set."""
    cells = cells_of({"cells": record.get("cells", [])})
    contenders = {who for cell in cells if cell.isa == isa for who in cell.contenders}
    ours = "our faster AES, which takes two of the ten rounds from tables"
    if any(who.generation == ECB for who in contenders):
        theirs = (
            "x64, RWCF and Strassen generate A as the paper's routines did, by ten rounds of AES-ECB through a buffer"
        )
        return (
            f"{theirs}; our own strategies use {ours}."
            if any(w.strategy == "auto" for w in contenders)
            else f"{theirs}."
        )
    if any(who.strategy == "x64" for who in contenders):
        return (
            f"A is generated with {ours}. Only x64 keeps the paper's way, so a gain over it includes that of the AES."
        )
    return f"A is generated with {ours}."


def _statement(claim: str) -> str:
    text = claim.partition(" (")[0]
    return text if text.startswith(("RWCF", "Strassen")) else text[0].lower() + text[1:]


def _where(cases: pd.DataFrame, all_cases: pd.DataFrame) -> str:
    if len(cases) == len(all_cases):
        return ""
    places = (
        f"{key['source']} at n = {', '.join(map(str, part['n']))}" for key, part in analysis.groups(cases, ["source"])
    )
    return f" ({'; '.join(places)})"


def findings(judged: pd.DataFrame, record: Mapping[str, Any]) -> Iterator[str]:
    """What holds and what does not, from the claims of one pass."""
    directions, sizes = judged[judged["kind"] == DIRECTION], judged[judged["kind"] == SIZE]
    for verdict, opening in (
        (CONFIRMED, "These hold on this machine"),
        (NOT_CONFIRMED, "These do not hold"),
        (WITHIN_NOISE, "These are within noise"),
    ):
        statements = [
            _statement(key["claim"]) + _where(cases[cases["verdict"] == verdict], cases)
            for key, cases in analysis.groups(directions, ["claim"])
            if (cases["verdict"] == verdict).any()
        ]
        if statements:
            yield f"{opening}: {'; '.join(statements)}."
        elif verdict == NOT_CONFIRMED and len(directions):
            yield "No direction that the paper claims is refuted."
    if len(sizes):
        counts = sizes["verdict"].value_counts()
        yield (
            f"The sizes of the gains belong to the paper's CPU. Of {len(sizes)}, {counts.get(CONFIRMED, 0)} are about "
            f"the same here, {counts.get(NOT_CONFIRMED, 0)} differ, and {counts.get(WITHIN_NOISE, 0)} are within noise."
        )
    failed = pd.concat([part[part["verdict"] == NOT_CONFIRMED] for part in (directions, sizes)])
    if found := list(causes(failed, record))[:_MOST_CAUSES]:
        yield "Where we differ from the paper, the profile shows this. " + " ".join(found)


def method(samples: pd.DataFrame, record: Mapping[str, Any], cpu: str) -> str:
    """Of one pass, to paste into a paper."""
    machine, isa = record.get("machine", {}), samples["isa"].iloc[0]
    versions = ", ".join(f"{name} {version}" for name, version in machine.get("versions", {}).items())
    by_point = samples.groupby(["experiment", "source", "n", "batch", "operation", "strategy"])
    rounds, processes = by_point["round"].nunique().min(), by_point["process"].nunique().min()
    system = f" under {machine['system']}" if "system" in machine else ""
    sentences = [
        f"We measured on one thread of {cpu}{system}, with {isa} instructions{f' ({versions})' if versions else ''}.",
        generation(record, isa),
        "Each routine's result was checked against an exact product before it was timed.",
    ]
    if not samples["process"].any():
        sentences.append(
            f"All routines of one size were timed in each of at least {rounds} rounds, in shuffled order and in "
            "one process. Ratios are medians within rounds, with 95% intervals from the sign test."
        )
        return " ".join(sentences)
    sentences.append(
        f"Every size, batch and routine was timed in each of at least {rounds} rounds, in shuffled order, spread over "
        f"at least {processes} processes. Ratios are taken within rounds; we report the median over the processes, "
        "with a 95% interval over them. A crossover is the zero of a line fitted to the differences at all batch sizes."
    )
    if (state := samples["described"].iloc[0]) in (ALONE, SHARED):
        sentences.append(
            "A probe around each sample told whether another hardware thread shared the core, and we report the "
            f"samples in which it {'did not' if state == ALONE else 'did'} "
            f"({(samples['core'] == state).mean():.0%} of all)."
        )
    clock = f"Cycles are estimated from the time and a measured clock ({samples['clock'].median() / 1000:.2f} GHz)."
    sentences.append("Cycles are from the hardware counter." if analysis.cycles_from(samples) == "counted" else clock)
    return " ".join(sentences)
