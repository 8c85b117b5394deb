"""This module loads a scheme from a file, and proves it exact."""

import functools
import math
from pathlib import Path
from typing import Any

from frodolab.errors import InputError
from frodolab.strategies.schemes import Scheme, Table
from frodolab.strategies.schemes.archives import MOST_BYTES, TOO_LARGE, matrices_in, read_entries
from frodolab.strategies.schemes.coefficients import Q, coefficient
from frodolab.strategies.schemes.layouts import MOST_BLOCKS, MOST_PRODUCTS, TOO_MANY, Factors, factors_in
from frodolab.support.text import decoded


def _from_archive(entries: tuple[bytes, ...]) -> Factors:
    matrices = matrices_in(entries)
    if any(matrix.ndim != 2 for matrix in matrices):
        raise InputError("the entry is not a list of matrices")
    if any(not 0 < len(matrix) <= MOST_BLOCKS or not 0 < matrix.shape[1] <= MOST_PRODUCTS for matrix in matrices):
        raise InputError(TOO_MANY)  # before they become lists, which take many times the memory
    return Factors([matrix.T.tolist() for matrix in matrices], w_is_transposed=True)


def _scheme(factors: Factors) -> Scheme:
    tables = factors.tables
    if len(tables) != 3:
        raise InputError(f"it must have the three matrices U, V and W, but has {len(tables)}")
    if len({len(table) for table in tables}) != 1 or any(len({len(row) for row in table}) != 1 for table in tables):
        raise InputError("U, V and W must be rectangular, with the same number of products")
    ab, bc, ac = (len(table[0]) for table in tables)
    if not 0 < min(ab, bc, ac) <= max(ab, bc, ac) <= MOST_BLOCKS or len(tables[0]) > MOST_PRODUCTS:
        raise InputError(TOO_MANY)
    u, v, w = (tuple(tuple(map(coefficient, row)) for row in table) for table in tables)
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
def _proved(content: bytes | tuple[bytes, ...]) -> Scheme:
    """Return the scheme in a text or in an archive's entries, after proving it exact.

    `matmul` reads the file at every call, so the result is cached by content.
    """
    scheme = _scheme(factors_in(decoded(content)) if isinstance(content, bytes) else _from_archive(content))
    if not scheme.holds_modulo(Q):
        raise InputError("it holds only modulo 2" if scheme.holds_modulo(2) else "it does not multiply matrices")
    return scheme


def _load(path: Path, key: str | None) -> Scheme:
    with path.open("rb") as file:
        start = file.read(2)
        content = start if start == b"PK" else start + file.read(MOST_BYTES)
    if start == b"PK":
        return _proved(read_entries(path, key))
    if key is not None:
        raise InputError("it is not an archive, so it takes no key")
    if len(content) > MOST_BYTES:
        raise InputError(TOO_LARGE)
    return _proved(content)


def load_scheme(file: str, key: str | None = None) -> Scheme:
    """Return the file's scheme once it is proved exact modulo 2^16, or raise InputError with the reason."""
    try:
        return _load(Path(file).expanduser(), key)
    except OSError as error:
        raise InputError(f"Cannot read the scheme {file}: {error.strerror}.") from None
    except InputError as error:
        name = f"{file} ({key})" if key else file
        raise InputError(f"The scheme {name} is refused: {str(error).rstrip('.')}.") from None
