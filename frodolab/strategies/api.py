"""`matmul` and `plan`: from users' matrices to a problem. Compiled code checks nothing, so all is checked here."""

import functools
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from frodolab.errors import InputError, InputTypeError, integer
from frodolab.matrix.public import PublicMatrix
from frodolab.simd import memory
from frodolab.simd.isa import Isa, resolve
from frodolab.simd.memory import Words, address
from frodolab.strategies.base import Strategy
from frodolab.strategies.plans import Plan, Problem
from frodolab.strategies.registry import parse

Operand: TypeAlias = ArrayLike | PublicMatrix

_WORD_TYPES = (np.dtype(np.uint16), np.dtype(np.int16))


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
    problem, s, a, e = _pose(x, y, add, q)
    executable = _plan(problem, strategy, isa)._executable
    out = memory.aligned_words(problem.m, problem.n)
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
    return Plan(_pose(x, y, add, q)[0], parse(strategy), resolve(isa))


def _plan(problem: Problem, strategy: str | Strategy, isa: str) -> Plan:
    if type(strategy) is str and type(isa) is str:
        return _cached_plan(problem, strategy, isa)
    return _cached_plan(problem, parse(strategy), resolve(isa))


@functools.lru_cache(maxsize=64)
def _cached_plan(problem: Problem, strategy: str | Strategy, isa: str | Isa) -> Plan:
    return Plan(problem, parse(strategy), resolve(isa))


def _pose(x: Any, y: Any, add: Any, q: int | None) -> tuple[Problem, NDArray[Any], NDArray[Any], NDArray[Any] | None]:
    """The problem, and the arrays of S, of A or its seed, and of the addend."""
    public = y if isinstance(y, PublicMatrix) else x if isinstance(x, PublicMatrix) else None
    if public is None:
        x, y = _words("x", x), _words("y", y)
        a_is_left = x.shape[0] == x.shape[1] and y.shape[0] != y.shape[1]
        s, a = (y, x) if a_is_left else (x, y)
        source, a_q = "stored", 2**16
    else:
        a_is_left = public is not y
        s, a = _words("y", y) if a_is_left else _words("x", x), public._seed
        x, y = (public, s) if a_is_left else (s, public)
        source, a_q = public.params.generator, public.q
    (m, k), (depth, n) = x.shape, y.shape
    if k != depth:
        raise InputError(f"Cannot multiply {m} × {k} by {depth} × {n}: x has {k} columns, but y has {depth} rows.")
    e = None if add is None else _words("add", add)
    if e is not None and e.shape != (m, n):
        raise InputError(f"add must be {m} × {n} like the product, got {e.shape[0]} × {e.shape[1]}.")
    q = a_q if q is None else _modulus(q)
    return Problem("as" if a_is_left else "sa", source, m, k, n, e is not None, q, a_q), s, a, e


def _modulus(q: int) -> int:
    q = integer("q", q, 2, 2**16)
    if q & (q - 1):
        raise InputError(f"q must be a power of two, got {q}.")
    return q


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
