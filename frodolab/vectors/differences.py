"""Find the first value in an implementer's dump that differs from the reference's."""

import difflib
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from frodolab.errors import InputError
from frodolab.params import Params, lookup
from frodolab.vectors import labels, notation, own_inputs, records, tracing
from frodolab.vectors.entries import BARE, MOST_CHARACTERS, Entry, as_bytes
from frodolab.vectors.formulas import formula
from frodolab.vectors.layout import layout
from frodolab.vectors.matching import Match, homes, match, match_own, traced_name
from frodolab.vectors.oracle import ArrayFunctions
from frodolab.vectors.reading import Source, Text, open_text
from frodolab.vectors.records import Values
from frodolab.vectors.tracing import INPUTS, order

_MOST_NOTES = 12
_TELLING = 8  # bytes that agree with an official record, which no chance explains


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


class _Options(NamedTuple):
    wanted: list[str]
    record: int | None
    seed: bytes | None
    flip: int | None
    given: dict[str, dict[str, bytes]]


def _usable(text: Text, p: Params, record: Values, wanted: list[str]) -> list[Entry]:
    """The values to compare. If one operation is wanted, it serves as the heading."""
    entries = []
    for entry in record.entries:
        entry = own_inputs.with_coins_named(p, entry)
        if entry.name in ("seed", "count"):
            continue
        if not homes(p, entry):
            raise text.error(entry.line, f"{entry.name} is not a value of {p}.")
        headed = len(wanted) == 1 and not entry.operation and traced_name(entry) in order(p)[wanted[0]]
        entries.append(entry._replace(operation=wanted[0]) if headed else entry)
    for entry in record.skipped:
        if (name := labels.mentioned(entry.name)) and notation.holds_data(entry.value):
            advice = f"Say so with --fields '{entry.name}={name}', or ignore it with '{entry.name}=-'."
            raise text.error(entry.line, f"is {entry.name!r} the value {name}? {advice}")
    return entries


def _under_headings(p: Params, entries: list[Entry], options: _Options) -> tuple[own_inputs.Given, set[Entry]]:
    """The options, and else each operation's own inputs under its heading, with the entries that gave them."""
    given, sources = {operation: dict(options.given.get(operation, {})) for operation in INPUTS}, set()
    for entry in entries:
        operation, name = entry.operation or "", entry.name
        if name in INPUTS.get(operation, ()) and not (options.flip is not None and name == "ct"):
            value = own_inputs.whole(entry, p.length(f"{operation} coins" if name == "coins" else name))
            if value and given[operation].setdefault(name, value) == value:
                sources.add(entry)
    return given, sources


def _seed(text: Text, p: Params, record: Values, options: _Options) -> bytes | None:
    """The one that the options or the file name."""
    if options.seed is not None or options.record is not None:
        return options.seed if options.seed is not None else tracing.record_seed(options.record or 0)
    entry = record.first("seed")
    return as_bytes(text, entry) if entry and own_inputs.with_coins_named(p, entry) == entry else None


def _count(text: Text, record: Values) -> int:
    entry = record.first("count")
    return text.number(entry.line, "count", entry.value) if entry else 0


def _is_official(official: Match, *operations: str) -> bool:
    """Whether some value of those operations begins as in the official record."""
    for operation, entry, outcome in official.compared:
        expected = official.traced[operation][traced_name(entry)]
        if operation in operations and entry not in official.inputs:
            start = expected[:_TELLING].hex() if isinstance(expected, bytes) else "?"
            begins_so = "".join(notation.tokens(entry.value[:200])).lower().startswith(start)
            if begins_so or (outcome.covered >= _TELLING and outcome.wrong < 0.5):
                return True
    return False


def _matched(text: Text, p: Params, record: Values, options: _Options, quick: bool) -> Match:
    """An official record is assumed only if the file has no inputs of its own, or if its values are that record's."""
    entries = _usable(text, p, record, options.wanted)
    given, sources = _under_headings(p, entries, options)
    seed, count = _seed(text, p, record, options), _count(text, record)
    needed = [operation for operation in INPUTS if any(operation in homes(p, entry) for entry in entries)]
    has_inputs = bool(own_inputs.inputs_of(p, entries, given).entries)
    functions = ArrayFunctions(p) if quick or (has_inputs and seed is None) else None
    from_seed = tracing.record_seed(min(count, 10**4)) if seed is None else seed
    official = match(text, p, entries, tracing.run(p, from_seed, needed, given, options.flip, functions))
    official.inputs, wrong = sources, official.difference
    if seed is None and wrong and not any(given.values()):
        official.notes.append(f"Note: the inputs are taken to be those of the official record {count}.")
    if seed is not None or options.flip is not None or not wrong or not has_inputs:
        return official
    if wrong.operation == "keygen" and _is_official(official, "keygen"):
        return official
    own = match_own(text, p, entries, given)
    own.inputs |= sources
    if own.checks_something and not own.open and not own.difference:
        return own
    if _is_official(official, wrong.operation) or (any(options.given.values()) and not own.difference):
        return official
    if own.open and not own.difference:
        problem = f"{own.open[0].name} cannot be recomputed from the inputs in this file."
        raise text.error(own.open[0].line, f"{problem} Add its keys and coins, or name an official --record.")
    return own


def _skipped_note(p: Params, entry: Entry) -> str:
    if entry.name == BARE:
        return f"Note: line {entry.line} has numbers without a name, so they were skipped. --fields can name them."
    close = difflib.get_close_matches(entry.name, {name for names in order(p).values() for name in names}, 1)
    hint = f" Did you mean {close[0]}?" if close else ""
    return f"Note: {entry.name} (line {entry.line}) is not the name of a value, so it was skipped.{hint}"


def _add(result: Comparison, p: Params, record: Values, matched: Match) -> None:
    """One more record."""
    skipped = [entry for entry in record.skipped if re.search(r"\d", entry.value) or entry.name == BARE]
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
) -> Comparison:
    """Compare a dump of any subset of the values of `trace` with the reference, in the order in which they arise.

    The options are those of `trace` and `verify`. Inputs that they do not give are taken from the dump, and only if it
    has none, from the official record 0. A known value that cannot be read or recomputed raises InputError.
    """
    p, wanted, result = lookup(params), tracing.operations(operation), Comparison()
    options = _Options(wanted, record, seed, flip, tracing.given_inputs(p, wanted, coins=coins, pk=pk, sk=sk, ct=ct))
    how, checked = layout(fields, word_bits, byte_order), 0
    with open_text(file) as text:
        for index, values in enumerate(records.read(text, how, p, MOST_CHARACTERS // 4)):
            if record is not None and {"count", "seed"} <= values.names and _count(text, values) != record:
                continue
            matched = _matched(text, p, values, options, quick=index > 0)
            _add(result, p, values, matched)
            checked += matched.checks_something
            if not result:
                return result
    if not checked:
        advice = f"{text.name} has no value to compare. `frodolab vectors trace` shows the names."
        raise InputError(" ".join([advice, *result.notes]))
    return result


def inputs_in(p: Params, file: Source) -> tuple[bytes | None, own_inputs.Given]:
    """The seed and the inputs of the file's first record, for `trace`."""
    options = _Options(list(INPUTS), None, None, None, {})
    with open_text(file) as text:
        record = next(records.read(text, layout(None, None, "big"), p, MOST_CHARACTERS // 4), Values())
        entries = _usable(text, p, record, options.wanted)
        seed, (headed, _) = _seed(text, p, record, options), _under_headings(p, entries, options)
    own = {} if seed else own_inputs.inputs_of(p, entries, headed).values
    if not (seed or own):
        raise InputError(f"{text.name} has no inputs of {p}: no seed, coins, key or ciphertext.")
    traced = own_inputs.trace_of(p, own, headed, shows_encaps=False)
    given = {key: {name: traced[key][name] for name in names if name in traced[key]} for key, names in INPUTS.items()}
    return seed, {operation: given[operation] | dict(headed[operation]) for operation in INPUTS}
