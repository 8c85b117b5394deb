"""This module defines routines: numba functions specialised on constants, compiled for one target, and cached."""

import functools
import hashlib
import importlib
import importlib.metadata
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, Concatenate, NamedTuple, ParamSpec, TypeAlias

import frodolab.constants
from frodolab.simd.compile import compiler
from frodolab.simd.compile.compiler import Signature
from frodolab.simd.compile.fingerprint import fingerprint
from frodolab.simd.isa import Isa
from frodolab.support import cache

Array: TypeAlias = Any  # inside a routine: a two-dimensional numba array with contiguous rows
Body: TypeAlias = Callable[..., None]
Constants = ParamSpec("Constants")


class Routine(NamedTuple):
    """A Routine is a program's reference to a routine: its module, its name and the constants that specialise it."""

    module: str
    name: str
    constants: tuple[Any, ...]


class ObjectFile(NamedTuple):
    """An ObjectFile holds compiled machine code and the symbol of its entry point."""

    symbol: str  # of the entry point
    code: bytes


class _Declaration(NamedTuple):
    factory: Callable[..., Body]
    source_digest: str


_declarations: dict[tuple[str, str], _Declaration] = {}


def routine(factory: Callable[Concatenate[Isa, Constants], Body]) -> Callable[Constants, Routine]:
    """Declare a routine by decorating `factory(isa, *constants)`, which returns the function to compile.

    The factory must be at the top level of a module. The decorated function takes only the constants, and returns a
    `Routine`.
    """
    module, name = factory.__module__, factory.__name__
    _declarations[module, name] = _Declaration(factory, _digest(Path(factory.__code__.co_filename)))

    def specialise(*constants: Constants.args, **named: Constants.kwargs) -> Routine:
        assert not named
        return Routine(module, name, constants)

    return specialise


def _declaration(routine: Routine) -> _Declaration:
    if (routine.module, routine.name) not in _declarations:  # the program comes from another process
        importlib.import_module(routine.module)
    return _declarations[routine.module, routine.name]


@functools.cache
def _digest(path: Path) -> str:
    try:
        return hashlib.sha256(path.read_bytes()).hexdigest()
    except OSError:  # a source that cannot be read cannot be watched, so its code is never reused
        return os.urandom(16).hex()


# Read on import, so that the digests describe the code that this process runs even if the files change later.
_TOOLCHAIN = (
    [_digest(path) for path in (*sorted(Path(__file__).parents[1].rglob("*.py")), Path(frodolab.constants.__file__))],
    [importlib.metadata.version(name) for name in ("numba", "llvmlite")],
    sorted((name, value) for name, value in os.environ.items() if name.startswith("NUMBA_")),
    sys.version_info[:2],
)


def body_of(routine: Routine, isa: Isa) -> Body:
    """Return the Python function that numba compiles for this routine and instruction set."""
    return _declaration(routine).factory(isa, *routine.constants)


def key_of(routine: Routine, isa: Isa, signature: Signature) -> str:
    """Return the cache key of a routine, which covers its code, the target, the signature and the toolchain."""
    facts = routine, body_of(routine, isa), _declaration(routine).source_digest, signature, isa, _TOOLCHAIN
    return f"{routine.name.strip('_')}_{fingerprint(facts)[:32]}"


def object_file(routine: Routine, isa: Isa, signature: Signature) -> ObjectFile:
    """Return the routine's object file from the cache, or compile and cache it."""
    key = key_of(routine, isa, signature)
    code = cache.read(key)
    if code is None:
        code = compiler.build(body_of(routine, isa), isa, signature, key, compiler.as_step).emit_native_object()
        cache.write(key, code)
    return ObjectFile(key, code)


def assembly(routine: Routine, isa: Isa, signature: Signature) -> str:
    """Compile the routine, and return its assembly listing."""
    return str(compiler.build(body_of(routine, isa), isa, signature, "routine", compiler.as_step).get_asm_str())
