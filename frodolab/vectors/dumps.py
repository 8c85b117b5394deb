"""Reading an implementer's dump of intermediate values, as printf is likely to have written it."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from frodolab.vectors.reading import Text
from frodolab.vectors.tracing import ORDER, ROUND1_ORDER

_LIMIT = 2**26  # characters in a whole dump; three copies of A at n = 1344 take half of that
_NAMES = {name for names in (*ORDER.values(), *ROUND1_ORDER.values()) for name in names} | {"S", "seed", "count"}
_ALIASES = {"u": "mu", "up": "mu", "mup": "mu", "kp": "k", "seedsep": "seedSE", "w": "M", "bbp": "Bpp", "cc": "Cp"}
_SECTIONS = {
    "keygen": "keygen",
    "keypair": "keygen",
    "enc": "encaps",
    "encaps": "encaps",
    "dec": "decaps",
    "decaps": "decaps",
}

_SECTION = re.compile(r"[\W_]*([a-z]+)[\W_]*", re.IGNORECASE)
_ENTRY = re.compile(r"(?:([a-z]+)\.)?([^\W\d][\w'′^\"]{0,20})\s*((?:\[[\d, ]{1,20}\]){0,2})\s*[=:](.*)", re.IGNORECASE)


class Entry(NamedTuple):
    line: int
    operation: str | None
    name: str  # the reference's, if it is known
    at: tuple[int, ...]  # a row, or a row and a column
    value: str

    @property
    def known(self) -> bool:
        return self.name in _NAMES


def canonical(name: str) -> str:
    """S' and S_p are Sp, and S^T is ST. Letter case matters only between s and S, and between b and B."""
    plain = re.sub(r"[_^]", "", name).replace('"', "pp").replace("'", "p").replace("′", "p").replace("prime", "p")
    if plain in _NAMES:
        return plain
    return next((known for known in _NAMES if known.lower() == plain.lower()), _ALIASES.get(plain.lower(), name))


def read(text: Text) -> list[Entry]:
    return list(_from_json(text) if text.start.startswith("{") else _from_lines(text))


def _from_lines(text: Text) -> Iterator[Entry]:
    operation, entry, pieces, size = None, None, [""], 0
    for number, whole in text.lines(_LIMIT // 4):
        if (size := size + len(whole)) > _LIMIT:
            raise text.error(number, f"the dump is longer than {_LIMIT:,} characters. Dump a single record.")
        line = re.split("#|//", whole, maxsplit=1)[0].strip()
        section = _SECTION.fullmatch(whole.strip()[:100])
        if section and section[1].lower() in _SECTIONS:
            operation, line = _SECTIONS[section[1].lower()], ""
        if entry and line and not line.strip("-+ \t,;[]{}()0123456789abcdefABCDEFxX") and line.strip("-+ ,;[]{}()"):
            pieces.append(line)  # a value goes on over lines of numbers
            continue
        if entry:
            yield entry._replace(value=" ".join(pieces).strip())
        entry = None
        if found := _ENTRY.fullmatch(line):
            index = tuple(map(int, re.findall(r"\d+", found[3])))
            entry = Entry(number, _SECTIONS.get((found[1] or "").lower(), operation), canonical(found[2]), index, "")
            pieces = [found[4]]
    if entry:
        yield entry._replace(value=" ".join(pieces).strip())


def _from_json(text: Text) -> Iterator[Entry]:
    def entry(operation: str | None, name: str, value: Any) -> Entry:
        return Entry(1, operation, canonical(name), (), value if isinstance(value, str) else json.dumps(value))

    try:
        document = json.loads(text.stream.read(_LIMIT))
    except (ValueError, RecursionError) as error:
        raise text.error(
            getattr(error, "lineno", 1), f"the JSON is damaged: {getattr(error, 'msg', 'too deep')}."
        ) from None
    for key, value in document.items():
        if isinstance(value, dict):
            yield from (entry(_SECTIONS.get(key.lower()), *item) for item in value.items())
        else:
            yield entry(None, key, value)


def _tokens(entry: Entry) -> list[str]:
    return re.sub(r"[,;\[\]{}()]", " ", entry.value).split()


def as_bytes(text: Text, entry: Entry) -> bytes:
    """Hex digits, run together or byte by byte."""
    tokens = [token[2:].zfill(2) if token[:2].lower() == "0x" else token for token in _tokens(entry)]
    return text.hexadecimal(entry.line, entry.name, "".join(tokens))


def as_numbers(text: Text, entry: Entry) -> list[list[int]]:
    """The ways to read a list of entries: decimal or 0x numbers, hex words, or the hex of little-endian memory.

    Text such as `0012 3400` has more than one. The one that is likelier comes first.
    """
    tokens, readings = _tokens(entry), []
    digits = "".join(tokens)
    if all(re.fullmatch(r"[-+]?[0-9]{1,10}|0[xX][0-9a-fA-F]{1,8}", token) for token in tokens):
        readings.append([int(token, 16 if "x" in token.lower() else 10) for token in tokens])
    if re.fullmatch(r"[0-9a-fA-F]*", digits):
        if max(map(len, tokens), default=0) <= 4:
            readings.append([int(token, 16) for token in tokens])
        if len(digits) % 4 == 0 and ({len(token) for token in tokens} == {2} or max(map(len, tokens), default=0) > 4):
            data = bytes.fromhex(digits)
            readings.append([data[i] | data[i + 1] << 8 for i in range(0, len(data), 2)])
    if not readings:
        raise text.error(entry.line, f"cannot read {entry.name} as numbers or as hex words: {entry.value[:40]!r}.")
    return readings
