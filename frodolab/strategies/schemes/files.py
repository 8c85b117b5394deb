"""Schemes from the public collections: fast-matmul's text, Perminov's JSON and AlphaTensor's archives."""

import functools
import json
import math
import re
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple

from frodolab.errors import InputError
from frodolab.strategies.schemes import Scheme, Table
from frodolab.strategies.schemes.archives import MOST_BYTES, TOO_LARGE, matrices_in, read_entry
from frodolab.text import decoded

_Q = 2**16
_MOST_BLOCKS, _MOST_PRODUCTS = 256, 4096


class _Factors(NamedTuple):
    """U, V and W as the file has them, with a row for each product."""

    tables: list[list[list[Any]]]
    w_is_transposed: bool


def _by_product(matrix: Any) -> list[list[Any]]:
    return [list(column) for column in zip(*matrix, strict=True)]


def _from_text(text: str) -> _Factors:
    sections: list[list[list[str]]] = [[]]
    for number, line in enumerate(text.splitlines(), 1):
        if line.lstrip().startswith("#"):
            sections.append([])
        elif row := line.partition("#")[0].replace("−", "-").split():
            if sections[-1] and len(row) != len(sections[-1][0]):
                raise InputError(
                    f"line {number} has {len(row)} coefficients, not {len(sections[-1][0])} like those above"
                )
            sections[-1].append(row)
    return _Factors([_by_product(section) for section in sections if section], w_is_transposed=False)


def _from_json(text: str) -> _Factors:
    try:
        document = json.loads(text)
        return _Factors([[list(row) for row in document[name]] for name in "uvw"], w_is_transposed=True)
    except (ValueError, RecursionError) as error:
        raise InputError(f"it is not valid JSON: {error}") from None
    except (KeyError, TypeError):
        raise InputError("it needs the keys u, v and w, each a list of rows") from None


def _from_archive(entry: bytes) -> _Factors:
    matrices = matrices_in(entry)
    if any(matrix.ndim != 2 for matrix in matrices):
        raise InputError("the entry is not a list of matrices")
    return _Factors([matrix.T.tolist() for matrix in matrices], w_is_transposed=True)


def _coefficient(value: Any) -> int:
    """Modulo 2^16, in which an odd denominator has an inverse."""
    if type(value) is int:
        return (value + _Q // 2) % _Q - _Q // 2
    return _written_coefficient(str(value)[:40])


@functools.lru_cache(maxsize=4096)  # a large scheme has a million coefficients, but few different ones
def _written_coefficient(text: str) -> int:
    if re.fullmatch(r"[-+*/^().\di]*x[-+*/^().\dix]*", text):
        raise InputError(f"it is approximate: the coefficient {text} has a parameter that must tend to zero")
    if not re.fullmatch(r"[-+]?(\d+/0*[1-9]\d*|(\d+\.?\d*|\.\d+)([eE][-+]?\d\d?)?)", text):
        raise InputError(f"the coefficient {text!r} is not a number")
    exact = Fraction(text)
    fraction = exact if "/" in text else exact.limit_denominator(1024)
    if abs(fraction - exact) > 1e-9:
        raise InputError(f"it is approximate: the coefficient {text} is no simple fraction")
    if fraction.denominator % 2 == 0:
        raise InputError(f"it divides by two (the coefficient {fraction}), and 2 has no inverse modulo 2^16")
    return _coefficient(fraction.numerator * pow(fraction.denominator, -1, _Q))


def _scheme(factors: _Factors) -> Scheme:
    tables = factors.tables
    if len(tables) != 3:
        raise InputError(f"it must have the three matrices U, V and W, but has {len(tables)}")
    if len({len(table) for table in tables}) != 1 or any(len({len(row) for row in table}) != 1 for table in tables):
        raise InputError("U, V and W must be rectangular, with the same number of products")
    ab, bc, ac = (len(table[0]) for table in tables)
    if not 0 < min(ab, bc, ac) <= max(ab, bc, ac) <= _MOST_BLOCKS or len(tables[0]) > _MOST_PRODUCTS:
        raise InputError(f"a scheme may have 1 to {_MOST_BLOCKS} blocks in a matrix, and {_MOST_PRODUCTS:,} products")
    u, v, w = (tuple(tuple(map(_coefficient, row)) for row in table) for table in tables)
    abc = math.isqrt(ab * bc * ac)
    a, b, c = abc // bc, abc // ac, abc // ab
    if (a * b, b * c, a * c) != (ab, bc, ac):
        raise InputError(f"its matrices have {ab}, {bc} and {ac} blocks, which are not ab, bc and ac for any ⟨a,b,c⟩")
    if factors.w_is_transposed:
        w = tuple(tuple(row[k * a + i] for i in range(a) for k in range(c)) for row in w)
    useful: list[Any] = [product for product in zip(u, v, w, strict=True) if all(map(any, product))]
    kept: list[Table] = list(zip(*useful, strict=True)) or [u, v, w]
    return Scheme(a, b, c, *kept)


@functools.lru_cache(maxsize=8)
def _proved(content: bytes, from_archive: bool) -> Scheme:
    """Once for each content, though `matmul` reads the file in every call to notice an edit."""
    if from_archive:
        scheme = _scheme(_from_archive(content))
    else:
        text = decoded(content).strip()
        scheme = _scheme(_from_json(text) if text.startswith("{") else _from_text(text))
    if not scheme.holds_modulo(_Q):
        raise InputError("it holds only modulo 2" if scheme.holds_modulo(2) else "it does not multiply matrices")
    return scheme


def _load(path: Path, key: str | None) -> Scheme:
    with path.open("rb") as file:
        is_archive = file.read(2) == b"PK"
    if is_archive:
        return _proved(read_entry(path, key), from_archive=True)
    if key is not None:
        raise InputError("it is not an archive, so it takes no key")
    if path.stat().st_size > MOST_BYTES:
        raise InputError(TOO_LARGE)
    return _proved(path.read_bytes(), from_archive=False)


def load_scheme(file: str, key: str | None = None) -> Scheme:
    """The file's scheme, once it is proved exact modulo 2^16."""
    try:
        return _load(Path(file).expanduser(), key)
    except OSError as error:
        raise InputError(f"Cannot read the scheme {file}: {error.strerror}.") from None
    except InputError as error:
        name = f"{file} ({key})" if key else file
        raise InputError(f"The scheme {name} is refused: {str(error).rstrip('.')}.") from None
