"""Find the first value in an implementer's dump that differs from the reference's."""

import contextlib
import difflib
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from frodolab.errors import InputError
from frodolab.params import Params, lookup
from frodolab.reference.matrices import transpose
from frodolab.vectors import dumps, tracing
from frodolab.vectors.causes import swap_bytes
from frodolab.vectors.dumps import Entry
from frodolab.vectors.places import locate, place_name
from frodolab.vectors.reading import Source, Text, open_text
from frodolab.vectors.tracing import INPUTS, order

# The step of the specification that gives each value.
_STEPS = {
    "keygen": {"seedA": "SHAKE(z)", "r": "SHAKE(0x5F ‖ seedSE)", "B": "AS + E", "b": "Pack(B)", "pk": "seedA ‖ b"}
    | {"ST": "Sample(the first 8n words of r)", "E": "Sample(the last 8n words of r)", "sk": "s ‖ pk ‖ S^T ‖ pkh"},
    "encaps": {"Bp": "S'A + E'", "c1": "Pack(B')", "C": "V + Encode(mu)", "c2": "Pack(C)", "ct": "c1 ‖ c2 ‖ salt"}
    | {"ss": "SHAKE(ct ‖ k)"},
    "decaps": {"Bp": "Unpack(c1)", "C": "Unpack(c2)", "M": "C - B'S", "mu": "Decode(M)", "Bpp": "S'A + E'"}
    | {
        "Cp": "V + Encode(mu)",
        "accepted": "B' = B'' and C = C'",
        "kbar": "k if accepted, else s",
        "ss": "SHAKE(ct ‖ kbar)",
    },
}
_COMMON_STEPS = {"A": "Gen(seedA)", "pkh": "SHAKE(pk)", "r": "SHAKE(0x96 ‖ seedSE)", "B": "Unpack(b)", "V": "S'B + E''"}
_COMMON_STEPS |= {"Sp": "Sample(the first 8n words of r)", "Ep": "Sample(the next 8n words of r)"}
_COMMON_STEPS |= {"Epp": "Sample(the last 64 words of r)", "k": "the end of SHAKE(pkh ‖ mu ‖ salt)"}

_ROUND1_STEPS = {
    "keygen": {"seedA": "cSHAKE(z, 0)", "r": "cSHAKE(seedSE, 1)", "sk": "s ‖ pk ‖ S^T"},
    "encaps": {"r": "cSHAKE(seedSE, 3)", "k": "the middle of cSHAKE(pk ‖ mu, 2)", "d": "the end of cSHAKE(pk ‖ mu, 2)"}
    | {"ct": "c1 ‖ c2 ‖ d", "ss": "cSHAKE(c1 ‖ c2 ‖ k ‖ d, 4)"},
    "decaps": {"r": "cSHAKE(seedSE, 3)", "k": "the middle of cSHAKE(pk ‖ mu, 2)", "dp": "the end of cSHAKE(pk ‖ mu, 2)"}
    | {"accepted": "B' = B'', C = C' and d = d'", "ss": "cSHAKE(c1 ‖ c2 ‖ kbar ‖ d', 4)"},
}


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


class _Outcome(NamedTuple):
    wrong: float  # the share of entries that differ
    covered: int
    place: str = ""
    detail: str = ""
    cause: str | None = None


def _compare_bytes(text: Text, p: Params, entry: Entry, expected: bytes) -> _Outcome:
    got, start = dumps.as_bytes(text, entry), sum(entry.at)
    if start + len(got) > len(expected):
        return _Outcome(1, 0, "length", f"is {start + len(got)} bytes, expected {len(expected)}")
    completed = expected[:start] + got + expected[start + len(got) :]
    if completed == expected:
        return _Outcome(0, len(got))
    swapped = got in (swap_bytes(expected), expected[::-1])
    wrong = sum(a != b for a, b in zip(completed, expected, strict=True)) / len(got)
    return _Outcome(
        wrong, len(got), *locate(p, entry.name, completed, expected), "swapped byte order" if swapped else None
    )


def _compare_numbers(entry: Entry, numbers: list[int], expected: NDArray[np.int64], q: int) -> _Outcome:
    cols = expected.shape[1] if expected.ndim == 2 else 0
    # One index is a row; but with a single number after it, it counts entries as in a C array.
    by_row = len(entry.at) == 2 or (entry.at and cols and len(numbers) > 1)
    start = entry.at[0] * cols + sum(entry.at[1:]) if by_row else sum(entry.at)
    got, span = np.array(numbers, np.int64), slice(start, start + len(numbers))
    if span.stop > expected.size:
        return _Outcome(1, 0, "length", f"is at least {span.stop} entries, expected {expected.size}")
    ours = expected.ravel()[span]
    if not len(wrong := np.flatnonzero((got - ours) % q)):
        return _Outcome(0, len(got))
    suspects = {
        f"{entry.name} is transposed": expected.T.ravel()[span],
        f"{entry.name} was filled column by column": expected.reshape(expected.shape[::-1]).T.ravel()[span],
        f"{entry.name} has the opposite sign": -ours,
    }
    cause = next((why for why, value in suspects.items() if len(got) >= 4 and not ((got - value) % q).any()), None)
    if len(got) >= 4 and not ((got.astype(np.uint16).byteswap() - ours) % q & 0x7F7F).any():  # bit 15 may be lost
        cause = (
            "swapped byte order, in the code or in the dump: hex digits without spaces are read as little-endian memory"
        )
    first = int(wrong[0])
    shown = (got[first] + q // 2) % q - q // 2 if expected.min() < 0 else got[first] % q
    detail = f"is {shown}, expected {ours[first]} ({len(wrong):,} of {len(got):,} differ)"
    return _Outcome(len(wrong) / len(got), len(got), place_name(entry.name, start + first, cols), detail, cause)


def _compare(text: Text, p: Params, entry: Entry, expected: Any) -> _Outcome:
    if isinstance(expected, bytes):
        return _compare_bytes(text, p, entry, expected)
    if not isinstance(expected, bool):
        q = 2**16 if entry.name == "r" else p.q
        outcomes = [_compare_numbers(entry, numbers, expected, q) for numbers in dumps.as_numbers(text, entry)]
        return min(outcomes, key=lambda outcome: round(outcome.wrong, 1) + bool(outcome.wrong))
    answers = dict.fromkeys(("true", "1", "yes", "accept"), True) | dict.fromkeys(("false", "0", "no", "reject"), False)
    if entry.value.lower() not in answers:
        raise text.error(entry.line, f"accepted must be true or false, got {entry.value[:20]!r}.")
    got = answers[entry.value.lower()]
    return _Outcome(got != expected, 1, "the decision", f"is {got}, expected {expected}".lower())


def _homes(p: Params, entry: Entry, wanted: list[str]) -> list[str]:
    """The operations to which an entry may belong."""
    name = "ST" if entry.name == "S" else entry.name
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
    p, wanted, result = lookup(params), tracing.operations(operation), Comparison()
    options = {"record": record, "seed": seed, "flip": flip, "coins": coins, "pk": pk, "sk": sk, "ct": ct}
    with open_text(file) as text:
        entries = dumps.read(text)
        traced = _reference(text, p, entries, wanted, options)
        compared = []
        for entry in entries:
            if not (homes := _homes(p, entry, wanted)):
                result.notes += [] if entry.name in ("seed", "count") else [_unused_note(p, entry)]
                continue
            if not entry.value.strip("[]{}(),; ") and (entry.name != "salt" or p.len_salt):
                raise text.error(entry.line, f"{entry.name} has no value.")
            # Without a heading, a name such as r belongs to the operation that it resembles the most.
            outcomes = {home: _compare(text, p, entry, traced[home][entry.name]) for home in homes}
            home = min(homes, key=lambda home: round(outcomes[home].wrong, 1) + bool(outcomes[home].wrong))
            rank = wanted.index(home), order(p)[home].index("ST" if entry.name == "S" else entry.name), entry.line
            compared.append((rank, home, entry, outcomes[home]))
    result.notes = result.notes[:10]
    if not any(entry.name not in INPUTS[home] or outcome.wrong for _, home, entry, outcome in compared):
        raise InputError(
            " ".join([f"{text.name} has no value to compare. `frodolab vectors trace` shows the names.", *result.notes])
        )
    covered: dict[tuple[str, str], int] = {}
    for _, home, entry, outcome in sorted(compared, key=lambda item: item[0]):
        if outcome.wrong:
            covered.pop((home, entry.name), None)
            result.operation, result.name, result.line = home, entry.name, entry.line
            result.place, result.detail, result.cause = outcome[2:]
            result.step = (_COMMON_STEPS | _STEPS[home] | (_ROUND1_STEPS[home] if p.round1 else {})).get(entry.name)
            break
        covered[home, entry.name] = covered.get((home, entry.name), 0) + outcome.covered
    for (home, name), count in covered.items():
        value = traced[home][name]
        size = len(value) if isinstance(value, bytes) else np.size(value)
        result.agreed.append(f"{home}.{name}" + (f" ({count:,} of {size:,} entries)" if count < size else ""))
    return result
