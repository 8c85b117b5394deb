"""Find the first value in an implementer's dump that differs from the reference's."""

import contextlib
import difflib
import itertools
from collections import Counter
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from frodolab.errors import InputError
from frodolab.params import Params, lookup
from frodolab.reference.matrices import transpose
from frodolab.vectors import dumps, tracing
from frodolab.vectors.dumps import Entry
from frodolab.vectors.formulas import formula
from frodolab.vectors.reading import Source, Text, open_text
from frodolab.vectors.tracing import INPUTS, order
from frodolab.vectors.values import Outcome, compare

_MOST_NOTES = 10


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

    @property
    def ok(self) -> bool:
        return self.name is None

    def __bool__(self) -> bool:
        return self.ok

    def __str__(self) -> str:
        if self.operation is None or self.name is None:
            return "\n".join([*self.notes, f"OK: {', '.join(self.agreed)} agree with the reference."])
        lines = [
            f"First difference: {self.name} in {self.operation} (line {self.line}): {self.place} {self.detail}",
            self.step and f"  It is computed as {self.step}.",
            self.agreed and f"  The last value that agrees is {self.agreed[-1]}.",
            self.cause and f"  Likely cause: {self.cause}.",
        ]
        return "\n".join([*self.notes, *(line for line in lines if isinstance(line, str))])


class _Compared(NamedTuple):
    operation: str
    entry: Entry
    outcome: Outcome


def _traced_name(entry: Entry) -> str:
    return "ST" if entry.name == "S" else entry.name


def _homes(p: Params, entry: Entry, wanted: list[str]) -> list[str]:
    """The operations to which an entry may belong."""
    name = _traced_name(entry)
    return [operation for operation in wanted if name in order(p)[operation] and entry.operation in (None, operation)]


def _reference(
    text: Text, p: Params, entries: list[Entry], wanted: list[str], options: dict[str, Any]
) -> tracing.Trace:
    """Inputs come from the options, else from the dump, else from the official record."""
    record, seed, flip = (options.pop(name) for name in ("record", "seed", "flip"))
    given = tracing.given_inputs(wanted, **options)
    for entry in entries:
        operation = entry.operation or (wanted[0] if len(wanted) == 1 else "")
        if (
            operation in wanted
            and entry.name in INPUTS[operation]
            and not entry.at
            and not (flip is not None and entry.name == "ct")
        ):
            value = dumps.as_bytes(text, entry)
            if len(value) == p.length(f"{operation} coins" if entry.name == "coins" else entry.name):
                given[operation].setdefault(entry.name, value)
    found = {entry.name: entry for entry in reversed(entries)}
    if seed is None and record is None and "seed" in found:
        seed = dumps.as_bytes(text, found["seed"])
    if record is None and "count" in found:
        with contextlib.suppress(ValueError):
            record = int(found["count"].value)
    needed = [operation for operation in wanted if any(operation in _homes(p, entry, wanted) for entry in entries)]
    traced = tracing.run(p, tracing.record_seed(record or 0) if seed is None else seed, needed, given, flip)
    for values in traced.values():
        values |= {"S": transpose(values["ST"])} if "ST" in values else {}
        values |= {name: np.array(value, np.int64) for name, value in values.items() if isinstance(value, list)}
    return traced


def _unused_note(p: Params, entry: Entry) -> str:
    close = difflib.get_close_matches(
        entry.name, {name for names in order(p).values() for name in names} - {entry.name}, 1
    )
    hint = f" Did you mean {close[0]}?" if close and not entry.known else ""
    home = entry.operation or "the operation"
    return f"Note: {entry.name} (line {entry.line}) is not a value of {home}, so it was skipped.{hint}"


def _compared(text: Text, p: Params, entry: Entry, homes: list[str], traced: tracing.Trace) -> _Compared:
    """Without a heading, a name such as r belongs to the operation that it resembles the most."""
    if not entry.value.strip("[]{}(),; ") and (entry.name != "salt" or p.len_salt):
        raise text.error(entry.line, f"{entry.name} has no value.")
    readings = [_Compared(home, entry, compare(text, p, entry, traced[home][entry.name])) for home in homes]
    return min(readings, key=lambda reading: reading.outcome.distance)


def _in_order(p: Params, compared: list[_Compared]) -> list[_Compared]:
    """As the values arise."""
    names = [(operation, name) for operation, names in order(p).items() for name in names]
    return sorted(compared, key=lambda each: (names.index((each.operation, _traced_name(each.entry))), each.entry.line))


def _agreed(agreeing: list[_Compared], traced: tracing.Trace) -> list[str]:
    """Each value's name, and how much of it was compared if that is not all."""
    covered = Counter[tuple[str, str]]()
    for operation, entry, outcome in agreeing:
        covered[operation, entry.name] += outcome.covered
    names = []
    for (operation, name), count in covered.items():
        value = traced[operation][name]
        size = len(value) if isinstance(value, bytes) else np.size(value)
        names.append(f"{operation}.{name}" + (f" ({count:,} of {size:,} entries)" if count < size else ""))
    return names


def _first_difference(p: Params, compared: list[_Compared], traced: tracing.Trace, notes: list[str]) -> Comparison:
    agreeing = list(itertools.takewhile(lambda each: not each.outcome.wrong, compared))
    if len(agreeing) == len(compared):
        return Comparison(_agreed(agreeing, traced), notes)
    operation, entry, outcome = compared[len(agreeing)]
    others = [each for each in agreeing if (each.operation, each.entry.name) != (operation, entry.name)]
    return Comparison(
        _agreed(others, traced),
        notes,
        operation=operation,
        name=entry.name,
        line=entry.line,
        place=outcome.place,
        detail=outcome.detail,
        cause=outcome.cause,
        step=formula(p, operation, entry.name),
    )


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
) -> Comparison:
    """Compare a dump of any subset of the values of `trace` with the reference, in the order in which they arise.

    The options are those of `trace`. Inputs that they do not give are taken from the dump, or else from record 0.
    """
    p, wanted = lookup(params), tracing.operations(operation)
    options = {"record": record, "seed": seed, "flip": flip, "coins": coins, "pk": pk, "sk": sk, "ct": ct}
    with open_text(file) as text:
        entries = dumps.read(text)
        traced = _reference(text, p, entries, wanted, options)
        compared: list[_Compared] = []
        notes: list[str] = []
        for entry in entries:
            if homes := _homes(p, entry, wanted):
                compared.append(_compared(text, p, entry, homes, traced))
            elif entry.name not in ("seed", "count") and len(notes) < _MOST_NOTES:
                notes.append(_unused_note(p, entry))
    if all(each.entry.name in INPUTS[each.operation] and not each.outcome.wrong for each in compared):
        advice = f"{text.name} has no value to compare. `frodolab vectors trace` shows the names."
        raise InputError(" ".join([advice, *notes]))
    return _first_difference(p, _in_order(p, compared), traced, notes)
