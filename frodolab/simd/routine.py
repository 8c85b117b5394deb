"""Routines: numba functions that are specialised on constants, compiled for one instruction set, and cached."""

import functools
import hashlib
import importlib.metadata
import os
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any, Concatenate, NamedTuple, ParamSpec, TypeAlias

import frodolab.constants
from frodolab import cache
from frodolab.simd import compiler
from frodolab.simd.fingerprint import fingerprint
from frodolab.simd.isa import Isa

Array: TypeAlias = Any  # inside a routine: a two-dimensional numba array with contiguous rows
Body: TypeAlias = Callable[..., None]
Constants = ParamSpec("Constants")


class Routine(NamedTuple):
    factory: Callable[..., Body]
    constants: tuple[Any, ...]
    source_digest: str


def routine(factory: Callable[Concatenate[Isa, Constants], Body]) -> Callable[Constants, Routine]:
    """Declare `factory(isa, *constants)`, which returns the function to compile."""
    digest = _digest(Path(factory.__code__.co_filename))

    def specialise(*constants: Constants.args, **named: Constants.kwargs) -> Routine:
        assert not named
        return Routine(factory, constants, digest)

    return specialise


@functools.cache
def _digest(path: Path) -> str:
    try:
        return hashlib.sha256(path.read_bytes()).hexdigest()
    except OSError:  # a source that cannot be read cannot be watched, so its code is never reused
        return os.urandom(16).hex()


# Read on import, so that the digests describe the code that this process runs even if the files change later.
_TOOLCHAIN = (
    [_digest(path) for path in (*sorted(Path(__file__).parent.glob("*.py")), Path(frodolab.constants.__file__))],
    [importlib.metadata.version(name) for name in ("numba", "llvmlite")],
    sorted((name, value) for name, value in os.environ.items() if name.startswith("NUMBA_")),
    sys.version_info[:2],
)

_addresses: dict[tuple[Routine, Isa, compiler.Signature], int] = {}
_lock = threading.RLock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock._at_fork_reinit)  # type: ignore[attr-defined]


def address(routine: Routine, isa: Isa, signature: compiler.Signature) -> int:
    """The entry point of the routine, compiled or loaded on first use."""
    wanted = routine, isa, signature
    if wanted not in _addresses:
        with _lock:
            if wanted not in _addresses:
                _addresses[wanted] = _load(*wanted)
    return _addresses[wanted]


def _load(routine: Routine, isa: Isa, signature: compiler.Signature) -> int:
    body = routine.factory(isa, *routine.constants)
    identity = fingerprint((body, routine.constants, routine.source_digest, signature, isa, _TOOLCHAIN))
    key = f"{routine.factory.__name__.strip('_')}_{identity[:32]}"
    code = cache.read(key)
    if code is None:
        code = compiler.build(body, isa, signature, key).emit_native_object()
        cache.write(key, code)
    return compiler.load(code, key)


def assembly(routine: Routine, isa: Isa, signature: compiler.Signature) -> str:
    return str(compiler.build(routine.factory(isa, *routine.constants), isa, signature, "routine").get_asm_str())
