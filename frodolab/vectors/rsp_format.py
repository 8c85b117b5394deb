"""Files of `name = value` lines: NIST's .rsp and .req, their relatives from liboqs and Botan, and our digest."""

import hashlib
import itertools
import re
from collections.abc import Iterable, Iterator

from frodolab.params import Params, marked
from frodolab.reference.drbg import record_seeds
from frodolab.vectors.case import Case
from frodolab.vectors.reading import Record, Text

DIGEST_VERSION = 1
LINE_LIMIT = 2**20  # characters; the longest value has 86,176

_ANSWERS = ("pk", "sk", "ct", "ss")
_REQUIRED = {"kem": ("seed", *_ANSWERS), "digest": ("master_seed", "sha256_rsp", "shake128")}
_NAMES = ("count", "digest_version", "records", *_REQUIRED["kem"], *_REQUIRED["digest"])
_FIELD = re.compile(rf"({'|'.join(_NAMES)})\s*[=:](.*)", re.IGNORECASE)
_GLUED = re.compile(r"(?<=[0-9a-f])(?=count\s*=)", re.IGNORECASE)  # the next file, after one without a final newline
_COMMENT = re.compile(r"#|//|;|\[")
_SET = re.compile(r"(?:Round1[-_ ]?|e)?FrodoKEM[-_ ]?\d{3,4}(?:[-_ ]?(?:AES|c?SHAKE|xoshiro))?", re.IGNORECASE)
_HEX = re.compile(r"[0-9a-fA-F]+")


def rsp(p: Params, cases: Iterable[Case]) -> Iterator[str]:
    official = p.name[p.name.index("FrodoKEM") :]  # the official files give all variants one header
    official = official.removesuffix("-AES") if p.of_2017 else official
    yield f"# {marked(p) if p.non_standard else official}\n\n"
    for count, case in enumerate(cases):
        values = {"seed": case.inputs["seed"], **case.outputs}
        yield (
            f"count = {count}\n" + "".join(f"{name} = {value.hex().upper()}\n" for name, value in values.items()) + "\n"
        )


def req(master_seed: bytes, records: int) -> Iterator[str]:
    for count, seed in enumerate(itertools.islice(record_seeds(master_seed), records)):
        yield f"count = {count}\nseed = {seed.hex().upper()}\npk =\nsk =\nct =\nss =\n\n"


def accumulate(p: Params, cases: Iterable[Case]) -> dict[str, bytes]:
    """The SHA-256 of the .rsp file, and 32 bytes of SHAKE128 over pk ‖ sk ‖ ct ‖ ss of every record."""
    text, raw = hashlib.sha256(), hashlib.shake_128()

    def absorbed() -> Iterator[Case]:
        for case in cases:
            raw.update(b"".join(case.outputs.values()))
            yield case

    for piece in rsp(p, absorbed()):
        text.update(piece.encode())
    return {"sha256_rsp": text.digest(), "shake128": raw.digest(32)}


def digest(p: Params, cases: Iterable[Case], master_seed: bytes, records: int) -> Iterator[str]:
    values = {"master_seed": master_seed, **accumulate(p, cases)}
    yield f"# {marked(p)}\n\ndigest_version = {DIGEST_VERSION}\nrecords = {records}\n"
    yield from (f"{name} = {value.hex()}\n" for name, value in values.items())


def _fields(text: Text) -> Iterator[tuple[int, str, str]]:
    """The line, name and value of each field. A parameter set in a comment or a banner has the name "header"."""
    start, name, pieces, size = 0, "", [""], 0
    for number, whole in text.lines(LINE_LIMIT):
        for line in _GLUED.split(whole) if "count" in whole.lower() else [whole]:
            if line.isspace():
                continue
            content = _COMMENT.split(line, 1)[0].strip()
            if name and _HEX.fullmatch(content):  # a long value that was wrapped
                pieces.append(content)
                if (size := size + len(content)) > LINE_LIMIT:
                    raise text.error(start, f"{name} is longer than {LINE_LIMIT:,} characters, which no value needs.")
                continue
            if name:
                yield start, name, "".join(pieces)
            found = _FIELD.fullmatch(content)
            start, name, pieces, size = number, found[1].lower() if found else "", [found[2] if found else ""], 0
            if named := _SET.search(line[len(content) :] if found else line):
                if name:
                    yield start, name, pieces[0]
                    name = ""
                yield number, "header", named[0]
            elif content and not found and not whole.endswith("\n") and "count".startswith(content.lower()):
                raise text.error(number, "the file ends in the middle of a line. Is it truncated?")
    if name:
        yield start, name, "".join(pieces)


def read(text: Text) -> Iterator[Record]:
    """Blank lines mean nothing: a record ends where a field comes again, or at one that only stands first."""
    fields: dict[str, tuple[int, str]] = {}
    header = latest_header = None
    for line, name, value in _fields(text):
        if name == "header":
            latest_header = value
            continue
        starts = name in ("count", "digest_version") or (name == "seed" and fields.keys() - {"count"})
        if fields and (starts or name in fields):
            yield _record(text, fields, header)
            fields = {}
        header = header if fields else latest_header
        fields[name] = line, value.strip()
    if fields:
        yield _record(text, fields, header)


def _number(text: Text, name: str, line: int, value: str) -> int:
    if not re.fullmatch(r"[0-9]{1,12}", value):
        raise text.error(line, f"{name} must be a decimal number, got {value[:20]!r}.")
    return int(value)


def _record(text: Text, fields: dict[str, tuple[int, str]], header: str | None) -> Record:
    function = "digest" if fields.keys() & {"digest_version", *_REQUIRED["digest"]} else "kem"
    first, last = min(fields.values())[0], max(fields.values())[0]
    record = Record(function, first, header=header, lines={name: line for name, (line, _) in fields.items()})
    needed = (*_REQUIRED[function], "digest_version", "records") if function == "digest" else _REQUIRED[function]
    if "digest_version" in fields and _number(text, "digest_version", *fields["digest_version"]) != DIGEST_VERSION:
        raise text.error(first, f"this frodolab reads digests of version {DIGEST_VERSION}. Upgrade it.")
    if all(name in fields and not fields[name][1] for name in _ANSWERS):
        raise text.error(first, "the record has no answers, as in a .req file. Verify the .rsp file that answers it.")
    # The values come first: a cut in one of them says more than the fields that it took with it.
    for name in (name for name in _REQUIRED[function] if name in fields):
        record.values[name] = text.hexadecimal(fields[name][0], name, fields[name][1])
    if missing := [name for name in needed if not fields.get(name, (0, ""))[1]]:
        raise text.error(first, f"the record from here to line {last} lacks {', '.join(missing)}. Is it truncated?")
    if (counter := "records" if function == "digest" else "count") in fields:
        record.count = _number(text, counter, *fields[counter])
        record.label = f"{counter} = {record.count}"
    return record
