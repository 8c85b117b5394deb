"""Recompute every record of a file, and say where and why it differs."""

import collections
import functools
import hashlib
import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from frodolab.errors import InputError
from frodolab.params import ALL_NAMES, ALL_SETS, Params, lookup, marked
from frodolab.reference.drbg import LEN_SEED, record_coins, record_seeds
from frodolab.vectors import causes, exports, json_format, rsp_format, suites
from frodolab.vectors.case import FUNCTIONS
from frodolab.vectors.oracle import outputs
from frodolab.vectors.places import locate
from frodolab.vectors.reading import Record, Source, Text, open_text

_MOST_LISTED = 20  # failed records; the others are only counted, so that memory does not grow
_MOST_DIAGNOSED = 3  # each takes seconds
_DIGEST_BYTES = 16  # Botan's files have this much of the SHAKE256 of pk, sk and ct


@dataclass(frozen=True)
class Mismatch:
    """A wrong field. `record` counts from 0 through the file, and `label` is the file's own name for it."""

    record: int
    label: str
    line: int
    params: str
    field: str
    place: str
    detail: str
    cause: str | None = None

    def __str__(self) -> str:
        name = (
            f"record {self.record} ({self.label}, {self.params})"
            if self.label
            else f"record {self.record} ({self.params})"
        )
        cause = f"\n  Likely cause: {self.cause}." if self.cause else ""
        return f"line {self.line}, {name}: {self.field}: {self.place} {self.detail}{cause}"


@dataclass
class Verification:
    """It is true if every record is right. `mismatches` covers the first 20 of the `failed` records."""

    file: str
    records: int = 0
    failed: int = 0
    sets: dict[str, int] = field(default_factory=collections.Counter)  # the number of records of each
    mismatches: list[Mismatch] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def ok(self) -> bool:
        return self.records > 0 and not self.failed

    def __bool__(self) -> bool:
        return self.ok

    def __str__(self) -> str:
        verdict = "OK: all" if self.ok else f"FAILED: {self.failed:,} of"
        unlisted = f"; the first {_MOST_LISTED} are listed" if self.failed > _MOST_LISTED else ""
        names = ", ".join(marked(lookup(name)) if name in ALL_NAMES else name for name in self.sets)
        summary = f"{verdict} {self.records:,} records ({names}){unlisted}"
        return "\n".join([*(f"{self.file}, {m}" for m in self.mismatches), *self.notes, f"{self.file}: {summary}"])


class _Attempt:
    """A record recomputed under one parameter set."""

    def __init__(self, record: Record, p: Params) -> None:
        self.p, self.record, self.inputs = p, record, dict(record.values)
        self.refusal: InputError | None = None
        self.expected: dict[str, bytes] = {}
        try:
            self.expected = self._recompute()
        except InputError as error:
            self.refusal = error
        self.wrong = [name for name, value in self.expected.items() if not self.matches(name, value)]
        self.passed = (not self.wrong and not self.refusal) if record.valid else bool(self.refusal)

    def _recompute(self) -> dict[str, bytes]:
        p, record = self.p, self.record
        if record.function == "digest":
            return rsp_format.accumulate(p, suites.cases(p, count=record.count, seed=record.values["master_seed"]))
        drawn = {}
        if "seed" in record.values:
            drawn = dict(zip(("keygenCoins", "encapsCoins"), record_coins(p, record.values["seed"]), strict=True))
            self.inputs |= drawn
        expected = drawn | outputs(p, record.function, self.inputs)
        return {name: value for name, value in expected.items() if name in record.values}

    def shown(self, name: str, value: bytes) -> bytes:
        """The value as the file would have it."""
        digested = _has_digests(self.record) and name in ("pk", "sk", "ct")
        return hashlib.shake_256(value).digest(_DIGEST_BYTES) if digested else value

    def matches(self, name: str, value: bytes) -> bool:
        return self.shown(name, value) == self.record.values[name]

    @property
    def likeness(self) -> int:
        """The number of equal blocks. Even a faulty implementation gets some right under its own set."""
        pairs = [(self.shown(name, value), self.record.values[name]) for name, value in self.expected.items()]
        blocks = sum(a[i : i + 16] == b[i : i + 16] for a, b in pairs for i in range(0, len(a), 16))
        return -1 if self.refusal else blocks


def _has_digests(record: Record) -> bool:
    return (
        record.function == "kem" and sum(len(record.values[name]) == _DIGEST_BYTES for name in ("pk", "sk", "ct")) > 1
    )


def _check_lengths(text: Text, record: Record) -> None:
    """A length that fits no set at all is damage to the file, not a wrong answer."""
    for name, value in record.values.items():
        if name in ("seed", "master_seed"):
            possible = {LEN_SEED}
        elif name in ("pk", "sk", "ct", "ss") and record.valid:
            possible = {_DIGEST_BYTES} if name != "ss" and _has_digests(record) else {p.length(name) for p in ALL_SETS}
        else:
            continue
        if len(value) not in possible:
            fitting = " or ".join(map(str, sorted(possible)))
            raise text.error(record.lines[name], f"{name} has {len(value)} bytes, not {fitting}. Is it truncated?")


def _named_by(header: str | None) -> list[Params]:
    """The sets that a header allows, the literal one first: "FrodoKEM" also heads ephemeral and Round 1 files."""
    folded = re.sub(r"[^a-z0-9]", "", (header or "?").lower()) or "?"
    names = {p: p.name.lower().replace("-", "") for p in ALL_SETS}
    return [p for prefix in ("", "e", "round1", "round12017") for p in ALL_SETS if names[p].startswith(prefix + folded)]


def _candidates(record: Record, previous: Params | None) -> list[Params]:
    """The sets that could have made the record, the likeliest first."""
    named = _named_by(record.header)
    if named and (not record.valid or record.function not in ("kem", "encaps", "decaps")):
        return named[:1]  # such a record would pass under several sets, so its content cannot speak
    order = dict.fromkeys([*([previous] if previous in named or (previous and not named) else []), *named, *ALL_SETS])
    sized = [name for name in ("pk", "sk", "ct", "ss") if name in record.values]
    fit = {p: sum(len(record.values[name]) == p.length(name) for name in sized) for p in order if p}
    return [p for p in fit if fit[p] == max(fit.values())]


def _best(record: Record, candidates: list[Params]) -> _Attempt:
    attempts = []
    for p in candidates:
        attempts.append(_Attempt(record, p))
        if attempts[-1].passed:
            return attempts[-1]
    return max(attempts, key=lambda attempt: attempt.likeness)


@functools.cache
def _official_seeds() -> dict[bytes, int]:
    return {seed: count for count, seed in enumerate(itertools.islice(record_seeds(), 100))}


def _wrong_seed(attempt: _Attempt) -> tuple[str, str] | None:
    """If not even s, the first coins, follows from the seed, then the seed is the place to look."""
    p, values = attempt.p, attempt.record.values
    if "seed" not in values or len(attempt.wrong) < len(attempt.expected):
        return None
    if values["sk"][: p.len_sec] == attempt.expected["sk"][: p.len_sec]:
        return None
    for official, count in _official_seeds().items():
        if 0 < sum(a != b for a, b in zip(official, values["seed"], strict=True)) <= 2:
            place, detail = locate(p, "seed", values["seed"], official)
            return place, f"{detail}, going by the official record {count}"
    if _has_digests(attempt.record):  # s is hidden, so any fault in KeyGen would look the same
        return None
    return "all bytes", "lead to other coins than this record used: the seed or the DRBG is wrong"


def _cause(attempt: _Attempt) -> str | None:
    record, p = attempt.record, attempt.p
    if record.function in ("kem", "encaps", "decaps") and (other := _best(record, _candidates(record, None))).passed:
        return causes.relation(p, other.p)
    first = next((name for name in attempt.wrong if name in FUNCTIONS["kem"].outputs), None)
    if record.function != "kem" or first is None:
        return None
    return causes.diagnose(p, attempt.inputs, first, functools.partial(attempt.matches, first))


def _findings(attempt: _Attempt, diagnose: bool) -> Iterator[tuple[str, str, str, str | None]]:
    """The field, place, detail and cause of everything that is wrong."""
    record, p = attempt.record, attempt.p
    if attempt.passed:
        official = _official_seeds().get(record.values.get("seed", b""), record.count)
        if record.count not in (None, official):
            yield "count", "the number", f"is {record.count}, but this is the official record {official}", None
    elif not record.valid:
        yield "result", "the verdict", "is invalid, but the inputs have the right lengths", None
    else:
        cause = _cause(attempt) if diagnose else None
        if attempt.refusal:
            yield "inputs", "length", f"is wrong: {attempt.refusal}", cause
        elif not cause and (seed := _wrong_seed(attempt)):
            yield "seed", *seed, None
        else:
            for name in attempt.wrong:
                got, expected = record.values[name], attempt.shown(name, attempt.expected[name])
                if expected != attempt.expected[name]:
                    yield name, "its digest", f"is {got.hex()}, expected {expected.hex()}", cause
                else:
                    yield name, *locate(p, name, got, expected), cause
                cause = None


def _records(text: Text) -> Iterator[Record]:
    if exports.MARK in text.start[:30]:
        raise InputError(f"{text.name} is an export for C or Verilog. Verify the same suite in the json format.")
    return json_format.read(text) if text.start.startswith("{") else rsp_format.read(text)


def verify(file: Source, params: str | Params | None = None) -> Verification:
    """Recompute every record of a vector file: official, liboqs's, Botan's or ours. "-" is standard input.

    The parameter set is worked out from each record's content, unless `params` gives it. A file that is damaged or
    has no records raises InputError.
    """
    forced, p = None if params is None else lookup(params), None
    with open_text(file) as text:
        result = Verification(text.name)
        for index, record in enumerate(_records(text)):
            _check_lengths(text, record)
            attempt = _best(record, [forced] if forced else _candidates(record, p))
            p = attempt.p
            findings = list(_findings(attempt, diagnose=result.failed < _MOST_DIAGNOSED))
            if result.failed < _MOST_LISTED:
                for name, *finding in findings:
                    line = record.lines.get(name, record.line)
                    result.mismatches.append(Mismatch(index, record.label, line, p.name, name, *finding))  # type: ignore[arg-type]
            result.records, result.failed = index + 1, result.failed + bool(findings)
            result.sets[p.name] += 1
            note = f"Note: the file says {record.header}, but the content is {marked(p)}."
            if record.header and attempt.passed and p not in _named_by(record.header)[:1] and note not in result.notes:
                result.notes = [*result.notes, note][:_MOST_LISTED]
    if not result.records:
        raise InputError(f"{result.file} has no records. Expected lines such as `seed = …` and `pk = …`, or our JSON.")
    return result
