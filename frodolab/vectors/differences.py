"""Find the first value in an implementer's dump that differs from the reference's."""

import difflib
import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from frodolab.errors import InputError
from frodolab.params import Params, lookup
from frodolab.vectors import intermediates
from frodolab.vectors.compare.assumptions import Options, best_match, count_of
from frodolab.vectors.compare.formulas import formula
from frodolab.vectors.compare.matching import Match
from frodolab.vectors.intermediates import order
from frodolab.vectors.parse import records
from frodolab.vectors.parse.entries import BARE, MOST_CHARACTERS, Entry
from frodolab.vectors.parse.layout import layout
from frodolab.vectors.parse.progress import Progress
from frodolab.vectors.parse.reading import Source, open_text
from frodolab.vectors.parse.records import Values

_MOST_NOTES = 12


@dataclass
class Comparison:
    """It is true if nothing differs. Otherwise `operation`, `name` and `place` say what does first."""

    agreed: list[str] = field(default_factory=list)  # the values before that, as "keygen.seedA"
    notes: list[str] = field(default_factory=list)
    operation: str | None = None
    name: str | None = None
    line: int | None = None
    place: str | None = None
    detail: str | None = None
    cause: str | None = None
    step: str | None = None  # how the specification computes that value
    skipped: list[str] = field(default_factory=list)  # what had no known name, and so was not compared

    @property
    def ok(self) -> bool:
        return self.name is None

    def __bool__(self) -> bool:
        return self.ok

    def __str__(self) -> str:
        if self.operation is None or self.name is None:
            verdict = f"{', '.join(self.agreed)} agree with the reference."
            rest = f"Not compared: {', '.join(self.skipped)}."
            return "\n".join([*self.notes, f"{verdict} {rest}" if self.skipped else f"OK: {verdict}"])
        lines = [
            f"First difference: {self.name} in {self.operation} (line {self.line}): {self.place} {self.detail}",
            self.step and f"  It is computed as {self.step}.",
            self.agreed and f"  The last value that agrees is {self.agreed[-1]}.",
            self.cause and f"  Likely cause: {self.cause}.",
        ]
        return "\n".join([*self.notes, *(line for line in lines if isinstance(line, str))])


def _skipped_note(p: Params, entry: Entry) -> str:
    if entry.name == BARE:
        return f"Note: line {entry.line} has numbers without a name, so they were skipped. --fields can name them."
    close = difflib.get_close_matches(entry.name, {name for names in order(p).values() for name in names}, 1)
    hint = f" Did you mean {close[0]}?" if close else ""
    return f"Note: {entry.name} (line {entry.line}) is not the name of a value, so it was skipped.{hint}"


def _add(result: Comparison, p: Params, record: Values, matched: Match) -> None:
    """One more record."""
    skipped = [entry for entry in record.skipped if re.search(r"\d|[a-fA-F]{8}", entry.value)]
    result.skipped += [f"{entry.name or 'numbers'} (line {entry.line})" for entry in skipped]
    notes = [*result.notes, *(_skipped_note(p, entry) for entry in skipped), *matched.notes]
    result.notes, result.skipped = list(dict.fromkeys(notes))[:_MOST_NOTES], result.skipped[:_MOST_NOTES]
    wrong = matched.difference
    result.agreed = matched.agreed() if wrong else list(dict.fromkeys(result.agreed + matched.agreed()))
    if wrong:
        result.operation, result.name, result.line = wrong.operation, wrong.entry.name, wrong.entry.line
        result.place, result.detail, result.cause = wrong.outcome.place, wrong.outcome.detail, wrong.outcome.cause
        result.step = formula(p, wrong.operation, wrong.entry.name)


def diff(
    params: str | Params,
    file: Source,
    operation: str = "all",
    *,
    record: int | None = None,
    seed: bytes | None = None,
    coins: bytes | None = None,
    pk: bytes | None = None,
    sk: bytes | None = None,
    ct: bytes | None = None,
    flip: int | None = None,
    fields: str | Iterable[str] | None = None,
    word_bits: int | None = None,
    byte_order: str = "big",
    progress: bool = True,
) -> Comparison:
    """Compare a dump of any subset of the values of `trace` with the reference, in the order in which they arise.

    The options are those of `trace` and `verify`. Inputs that they do not give are taken from the dump, and only if it
    has none, from the official record 0. A known value that cannot be read or recomputed raises InputError.
    """
    p, wanted, result = lookup(params), intermediates.operations(operation), Comparison()
    options = Options(
        wanted, record, seed, flip, intermediates.given_inputs(p, wanted, coins=coins, pk=pk, sk=sk, ct=ct)
    )
    how, checked = layout(fields, word_bits, byte_order), 0
    with Progress(progress) as report, open_text(file) as text:
        report.text = text
        for index, values in enumerate(records.read(text, how, p, MOST_CHARACTERS // 4)):
            if record is not None and {"count", "seed"} <= values.names and count_of(text, values) != record:
                continue
            matched = best_match(text, p, values, options, quick=index > 0)
            _add(result, p, values, matched)
            checked += matched.checks_something
            if not result:
                return result
    if not checked:
        advice = f"{text.name} has no value to compare. `frodolab vectors trace` shows the names."
        raise InputError(" ".join([advice, *result.notes]))
    return result
