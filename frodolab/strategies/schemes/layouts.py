"""This module parses the text formats in which the public collections publish their schemes."""

import json
import re
from collections.abc import Iterator
from fractions import Fraction
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from frodolab.errors import InputError
from frodolab.strategies.schemes.coefficients import Q, coefficient

MOST_BLOCKS, MOST_PRODUCTS = 256, 4096
TOO_MANY = f"a scheme may have 1 to {MOST_BLOCKS} blocks in a matrix, and {MOST_PRODUCTS:,} products"

Rows: TypeAlias = list[list[Any]]
Sum: TypeAlias = list[tuple[int, Any]]  # the index of each variable, and its coefficient

_VARIABLE = r"([abc])(?:(\d)(\d)\b|[_\[{]+(\d{1,3})[_, ]+(\d{1,3})[\]}]*)"
_TOKEN = re.compile(rf"{_VARIABLE}|/\s*0*[1-9]\d{{0,9}}|\d{{1,10}}|\S")
_UNSUPPORTED = {"Maple's": r":=|Matrix\s*\(", "a program's": r"(?m)^[ \t]*(def|import|function|#include)\b"}


class Factors(NamedTuple):
    """Factors are the tables U, V and W with the file's own coefficients, and a row for each product."""

    tables: list[Rows]
    w_is_transposed: bool


def factors_in(text: str) -> Factors:
    """Recognise the format of the text, and return its tables."""
    text = text.replace("−", "-").replace("\r\n", "\n").replace("\r", "\n")
    text = re.sub(r"(?m)^[ \t]*(?:```|//).*", "", text).strip()  # the fence of Markdown, and comments above JSON
    code = re.sub(r"(?m)#.*", "", text)
    if re.match(r"(\(\*.*?\*\)\s*)?\{\s*\{", text, re.DOTALL):
        return _from_mathematica(text)
    if code.lstrip().startswith("{"):
        return _from_json(re.sub(r"(?m)^[ \t]*#.*", "", text))
    for owner, pattern in _UNSUPPORTED.items():
        if re.search(pattern, code):
            raise InputError(f"its format seems to be {owner}, which is unsupported. Save U, V and W as JSON")
    if _begins_with_sizes(lines := [line.split() for line in code.splitlines() if line.strip()]):
        return _from_flat_lines(lines)
    return _from_products(code) if re.search(_VARIABLE, code) else _from_tables(text)


def _transposed(matrix: Any) -> Rows:
    return [list(column) for column in zip(*matrix, strict=True)]


def _expanded(sums: list[Sum], further: list[Sum], inputs: int) -> Rows:
    """Return each sum as coefficients of the inputs alone. `further` defines the variables that follow the inputs."""
    if not 0 < inputs <= MOST_PRODUCTS or max(len(sums), len(further)) > MOST_PRODUCTS:
        raise InputError(TOO_MANY)
    variables = list(np.eye(inputs, dtype=np.uint16))
    for terms in further + sums:
        total = np.zeros(inputs, np.uint16)  # which wraps modulo Q
        for index, value in terms:
            if type(index) is not int or not 0 <= index < min(len(variables), inputs + len(further)):
                raise InputError(f"a sum uses the variable {index!r}, which is not defined before it")
            total += np.uint16(coefficient(value) % Q) * variables[index]
        variables.append(total)
    return [row.tolist() for row in variables[inputs + len(further) :]]


def _sections(text: str) -> list[Rows]:
    sections: list[Rows] = [[]]
    for number, line in enumerate(text.splitlines(), 1):
        if line.lstrip().startswith("#"):
            sections.append([])
        elif row := line.partition("#")[0].split():
            if sections[-1] and len(row) != len(sections[-1][0]):
                above = len(sections[-1][0])
                raise InputError(f"line {number} has {len(row)} coefficients, not {above} like those above")
            sections[-1].append(row)
    return sections


def _from_tables(text: str) -> Factors:
    """Parse the format of arbenson/fast-matmul: U, V and W as tables with a column for each product.

    Three more tables may define common subexpressions: sums of the blocks of X, of the blocks of Y, and of products.
    """
    main, *rest = re.split(r"(?im)^[ \t]*#[ \t]*substitution information.*", text, maxsplit=1)
    tables = [section for section in _sections(main) if section]
    if not rest or len(tables) != 3:
        return Factors([_transposed(table) for table in tables], w_is_transposed=False)

    def expanded(rows: Rows, further: Rows) -> Rows:
        sums = [[[(i, x) for i, x in enumerate(row) if x != "0"] for row in table] for table in (rows, further)]
        return _expanded(sums[0], sums[1], len(rows[0]) - len(further))

    u, v, w = tables
    none: list[Rows] = [[], []]  # a table may be missing
    of_u, of_v, of_w = (_sections(rest[0]) + none)[:3]
    return Factors(
        [expanded(_transposed(u), of_u), expanded(_transposed(v), of_v), _transposed(expanded(w, of_w))],
        w_is_transposed=False,
    )


def _begins_with_sizes(lines: Rows) -> bool:
    return len(lines) == 4 == len(lines[0]) and all(re.fullmatch(r"[1-9]\d{0,8}", size) for size in lines[0])


def _from_flat_lines(lines: Rows) -> Factors:
    """Parse Perminov's text format: a line with a, b, c and the rank, and then one line each for U, V and W."""
    a, b, c, _ = map(int, lines[0])
    widths = zip(lines[1:], (a * b, b * c, a * c), strict=True)
    tables = [[line[i : i + width] for i in range(0, len(line), width)] for line, width in widths]
    return Factors(tables, w_is_transposed=True)


def _json(text: str, kind: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"it is not valid {kind}: {error}") from None


def _from_json(text: str) -> Factors:
    document = _json(text, "JSON")
    try:
        if any(isinstance(term, dict) for row in document["u"] for term in row):
            return _from_sparse(document)
        return Factors([[list(row) for row in document[name]] for name in "uvw"], w_is_transposed=True)
    except (KeyError, TypeError):
        raise InputError("it needs the keys u, v and w, each a list of rows; with sparse terms also n") from None


def _from_sparse(document: dict[str, Any]) -> Factors:
    """Parse Perminov's reduced schemes, which are sparse JSON. There, W has a row for each block of the result."""

    def table(name: str, inputs: int) -> Rows:
        rows, further = document[name], document.get(f"{name}_fresh", [])
        sums = [[[(term["index"], term["value"]) for term in row] for row in each] for each in (rows, further)]
        return _expanded(sums[0], sums[1], inputs)

    sizes = document["n"] if isinstance(document["n"], list) else [document["n"]] * 3
    if [type(size) for size in sizes] != [int] * 3:
        raise InputError(f"n must be three integers, got {str(sizes)[:40]}")
    a, b, c = sizes
    tables = [table("u", a * b), table("v", b * c), _transposed(table("w", len(document["u"])))]
    return Factors(tables, w_is_transposed=True)


def _from_mathematica(text: str) -> Factors:
    """Parse a Mathematica list that has three matrices for each product."""
    quoted = re.sub(r"[^{},]+", lambda found: json.dumps(found[0]), re.sub(r"(?s)\(\*.*?\*\)|[\s;\\]", "", text))
    products = _json(quoted.replace("{", "[").replace("}", "]"), "Mathematica")
    if not all(len(each) == 3 and all(isinstance(row, list) for m in each for row in m) for each in products):
        raise InputError("it needs three matrices for each product")
    tables = [[[x for row in product[i] for x in row] for product in products] for i in range(3)]
    return Factors(tables, w_is_transposed=True)


class _Term(NamedTuple):
    matrix: str
    row: int
    column: int
    factor: Fraction


def _terms(number: int, line: str) -> Iterator[_Term]:
    """Yield the terms of one product, such as (a11+a22)*b11*c12, each with its coefficient.

    The letters tell the three sums apart, so brackets only distribute a coefficient. Some files do not balance them.
    """
    terms: list[_Term] = []
    groups, factor, last = [(Fraction(1), 0)], Fraction(1), 0  # a group has its factor, and its first term
    for found in _TOKEN.finditer(line):
        token = found[0]
        if found[1]:
            row, column = int(found[2] or found[4]), int(found[3] or found[5])
            terms.append(_Term(found[1], row, column, factor * groups[-1][0]))
            factor, last = Fraction(1), len(terms) - 1
        elif token == "(":
            groups.append((factor * groups[-1][0], len(terms)))
            factor, last = Fraction(1), len(terms)
        elif token == ")":
            last = (groups.pop() if len(groups) > 1 else groups[0])[1]
        elif token.isdecimal() or token == "-":
            factor, last = factor * (-1 if token == "-" else int(token)), len(terms)
        elif token[0] == "/" and len(token) > 1 and last < len(terms):
            terms[last:] = [term._replace(factor=term.factor / int(token[1:])) for term in terms[last:]]
        elif token[0] == "/" and len(token) > 1:
            factor /= int(token[1:])
        elif token not in "+*,;":
            raise InputError(f"line {number} has {token!r}, which is no part of a product such as (a11+a22)*b11*c12")
    yield from terms


def _from_products(text: str) -> Factors:
    """Parse the format in which Kauers and Moosbauer publish their schemes, with one product on each line."""
    lines = [(number, line) for number, line in enumerate(text.splitlines(), 1) if line.strip()]
    if len(lines) > MOST_PRODUCTS:
        raise InputError(TOO_MANY)
    products = [list(_terms(*line)) for line in lines]
    for (number, _), terms in zip(lines, products, strict=True):
        if {term.matrix for term in terms} != set("abc"):
            raise InputError(f"line {number} needs a factor in each of a, b and c")
    first = min(min(term.row, term.column) for terms in products for term in terms)  # 0 or 1
    tables = []
    for matrix in "abc":
        own = [[term for term in terms if term.matrix == matrix] for terms in products]
        rows = max(term.row for terms in own for term in terms) + 1 - first
        columns = max(term.column for terms in own for term in terms) + 1 - first
        sums = [[((t.row - first) * columns + t.column - first, t.factor) for t in terms] for terms in own]
        tables.append(_expanded(sums, [], rows * columns))
    return Factors(tables, w_is_transposed=True)
