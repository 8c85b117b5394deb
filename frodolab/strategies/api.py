"""`matmul` and `plan`: from users' matrices to a problem. Compiled code checks nothing, so all is checked here."""

import functools
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from frodolab.errors import InputError, InputTypeError, integer
from frodolab.matrix.public import PublicMatrix
from frodolab.program import memory
from frodolab.program.memory import WORD, Words, address
from frodolab.program.steps import Executable
from frodolab.simd.isa import resolve
from frodolab.strategies.base import Strategy, on_change
from frodolab.strategies.plans import Plan, Problem
from frodolab.strategies.registry import parse

Operand: TypeAlias = ArrayLike | PublicMatrix
Shape: TypeAlias = tuple[int, ...]
# The product; the shape of S; the source, shape and modulus of A; the shape of the addend. Plain tuples are fastest.
Shapes: TypeAlias = tuple[str, Shape, tuple[str, Shape, int], Shape | None]

_WORD_TYPES = (WORD, np.dtype(np.int16))


def matmul(
    x: Operand,
    y: Operand,
    add: ArrayLike | None = None,
    *,
    strategy: str | Strategy = "auto",
    q: int | None = None,
    isa: str = "auto",
) -> Words:
    """Return (x @ y + add) modulo q as a new uint16 array.

    The operands are integer matrices, taken modulo 2^16, or a `PublicMatrix`, which is generated on the fly. `q` is a
    power of two; it defaults to a `PublicMatrix`'s modulus, else to 2^16.
    """
    shapes, s, a, e = _operands(x, y, add)
    if type(strategy) is str and (".py:" in strategy or "scheme" in strategy):
        strategy = parse(strategy)  # its file may have changed
    try:
        executable, shape, size = _compiled(shapes, q, strategy, isa)
    except TypeError:  # perhaps an option that cannot be a cache key; without the cache, its own check speaks
        executable, shape, size = _compiled.__wrapped__(shapes, q, strategy, isa)
    out = memory.aligned(shape, WORD, size)
    executable.run(address(out), address(s), address(a), 0 if e is None else address(e))
    return out


def plan(
    x: Operand,
    y: Operand,
    add: ArrayLike | None = None,
    *,
    strategy: str | Strategy = "auto",
    q: int | None = None,
    isa: str = "auto",
) -> Plan:
    """What `matmul` would run for these arguments, and its cost. Nothing is compiled or multiplied."""
    return Plan(_problem(_operands(x, y, add)[0], q), parse(strategy), resolve(isa))


@functools.lru_cache(maxsize=64, typed=True)
def _compiled(
    shapes: Shapes, q: int | None, strategy: str | Strategy, isa: str
) -> tuple[Executable, tuple[int, int], int]:
    """All that can be decided from shapes is decided once. Returns the code, and the result's shape and bytes."""
    problem = _problem(shapes, q)
    return Plan(problem, parse(strategy), resolve(isa))._executable, (problem.m, problem.n), 2 * problem.m * problem.n


on_change(_compiled.cache_clear)


def _operands(x: Any, y: Any, add: Any) -> tuple[Shapes, NDArray[Any], NDArray[Any], NDArray[Any] | None]:
    """The shapes, and the arrays of S, of A or its seed, and of the addend."""
    e = None if add is None else _words("add", add)
    addend = None if e is None else e.shape
    if isinstance(y, PublicMatrix):
        s = _words("x", x)
        return ("sa", s.shape, y._form, addend), s, y._seed, e
    if isinstance(x, PublicMatrix):
        s = _words("y", y)
        return ("as", s.shape, x._form, addend), s, x._seed, e
    x, y = _words("x", x), _words("y", y)
    product, s, a = ("as", y, x) if x.shape[0] == x.shape[1] and y.shape[0] != y.shape[1] else ("sa", x, y)
    return (product, s.shape, ("stored", a.shape, 2**16), addend), s, a, e


def _problem(shapes: Shapes, q: int | None) -> Problem:
    product, s, (source, a, a_q), addend = shapes
    (m, k), (depth, n) = (s, a) if product == "sa" else (a, s)
    if k != depth:
        raise InputError(f"Cannot multiply {m} × {k} by {depth} × {n}: x has {k} columns, but y has {depth} rows.")
    if addend is not None and addend != (m, n):
        raise InputError(f"add must be {m} × {n} like the product, got {addend[0]} × {addend[1]}.")
    q = a_q if q is None else integer("q", q, 2, 2**16)
    if q & (q - 1):
        raise InputError(f"q must be a power of two, got {q}.")
    return Problem(product, source, m, k, n, addend is not None, q, a_q)


def _words(name: str, value: Any) -> NDArray[Any]:
    """`value` modulo 2^16 as a contiguous matrix of 16-bit words; `value` itself if it is one."""
    if type(value) is np.ndarray and value.dtype in _WORD_TYPES and value.ndim == 2 and value.flags.c_contiguous:
        return value
    array = _integers(name, value)
    if array.ndim != 2:
        raise InputError(f"{name} must be a matrix with two dimensions, got the shape {array.shape}.")
    memory.require(2 * array.size, f"A copy of {name}")
    return array.astype(np.uint16, order="C")


def _integers(name: str, value: Any) -> NDArray[Any]:
    if np.ma.is_masked(value):
        raise InputError(f"{name} has masked entries. Fill them first.")
    try:
        array = np.asarray(value)
    except ValueError:
        raise InputError(f"{name} must be a matrix, but its rows differ in length.") from None
    if array.dtype.kind in "iub":
        return array
    if array.dtype == object or isinstance(value, list | tuple):  # Python's integers may fit no dtype
        entries = np.asarray(value, object)
        if all(isinstance(entry, int | np.integer) for entry in entries.flat):
            return np.array([int(entry) % 2**16 for entry in entries.flat], np.uint16).reshape(entries.shape)
    raise InputTypeError(f"{name} must be a matrix of integers, got {array.dtype if array.ndim else repr(value)}.")
