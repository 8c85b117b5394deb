"""Where a user's C functions are: in a source file, or in a shared library."""

import contextlib
import ctypes
import functools
import re
import signal
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, TypeAlias

from frodolab.errors import InputError, UnsupportedError
from frodolab.program import memory
from frodolab.program.libraries import Library, function_address
from frodolab.simd.isa import Isa, resolve
from frodolab.strategies.own import c_compiler
from frodolab.support.processes import DeathError, isolated, step

_headers: dict[Path, set[Path]] = {}  # all that each source file has been seen to include


class TrialCall(NamedTuple):
    """Arguments that a function can be tried on."""

    pointers: int
    words: int  # behind each
    integers: tuple[int, ...] = ()


@dataclass(frozen=True)
class SourceFile:
    path: Path
    compiler: tuple[str, ...]
    flags: tuple[str, ...]
    contents: tuple[bytes | None, ...] = field(repr=False)  # of it and its headers, so that an edit makes it another

    def files(self) -> list[Path]:
        return _with_headers(self.path)

    def library(self, isa: Isa) -> Library:
        return _built(self, isa)

    def try_out(self, symbol: str, call: TrialCall) -> None:
        """What is built here runs here."""

    def assembly(self, isa: Isa, symbol: str, new_name: str) -> str:
        """For an export: that function under a new name, which is the only global one."""
        flags = (*c_compiler.target_flags(isa), *self.flags)
        return c_compiler.assembly(self.compiler, self.path, flags, symbol, new_name)


@dataclass(frozen=True)
class LibraryFile:
    path: Path
    built: Library

    def files(self) -> list[Path]:
        return [self.path]

    def library(self, isa: Isa) -> Library:
        return self.built

    def try_out(self, symbol: str, call: TrialCall) -> None:
        _require_known_instructions(self.built, symbol, call)


CFile: TypeAlias = SourceFile | LibraryFile


def c_file(path: Path, flags: object = "", macros: Mapping[str, object] = {}) -> CFile:
    """The file as it is now."""
    try:
        if path.suffix == ".c":
            return _source_file(path, c_compiler.words("flags", flags), macros)
        if flags or macros:
            raise InputError(f"{path.name} is built already, so it takes no option {next(iter(macros), 'flags')}.")
        status = path.stat()
        return _library_file(path, (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None


@functools.lru_cache(maxsize=32)
def _library_file(path: Path, _version: object) -> LibraryFile:
    return LibraryFile(path, Library(path.name, path.read_bytes(), path))


def _with_headers(path: Path) -> list[Path]:
    return [path, *sorted(_headers.get(path, ()))]


def _contents(path: Path) -> tuple[bytes | None, ...]:
    return path.read_bytes(), *(file.read_bytes() if file.is_file() else None for file in _with_headers(path)[1:])


def _source_file(path: Path, flags: Sequence[str], macros: Mapping[str, object]) -> SourceFile:
    if wrong := [name for name, value in macros.items() if not isinstance(value, int | float | str)]:
        raise InputError(f"The option {wrong[0]} becomes a macro, so it must be a number or text.")
    defined = [f"-D{name}={int(value) if isinstance(value, bool) else value}" for name, value in macros.items()]
    compiler, flags = c_compiler.command(), (*flags, *defined)
    _find_headers(SourceFile(path, compiler, flags, _contents(path)))
    source = SourceFile(path, compiler, flags, _contents(path))
    text = b"\n".join(filter(None, source.contents)).replace(b"\0", b"")  # which leaves ASCII of UTF-16
    if unused := [name for name in macros if not re.search(rb"\b%s\b" % name.encode(), text)]:
        raise InputError(f"The option {unused[0]} would define a macro that {path.name} never mentions.")
    return source


@functools.lru_cache(maxsize=512)
def _find_headers(source: SourceFile) -> None:
    with contextlib.suppress(InputError):  # the build will say it, and may be for another instruction set
        _preprocessed(source, resolve())


def _preprocessed(source: SourceFile, isa: Isa) -> bytes:
    text = c_compiler.preprocessed(source.compiler, source.path, [*c_compiler.target_flags(isa), *source.flags])
    _headers.setdefault(source.path, set()).update(c_compiler.headers(text))
    return text


@functools.lru_cache(maxsize=512)
def _built(source: SourceFile, isa: Isa) -> Library:
    c_compiler.require_target(source.compiler, source.path, isa)
    flags = (*c_compiler.target_flags(isa), *source.flags)
    return Library(source.path.name, c_compiler.built(source.compiler, source.path, flags, _preprocessed(source, isa)))


@functools.cache
def _require_known_instructions(library: Library, symbol: str, call: TrialCall) -> None:
    """Call it once in a process that may die. Any other fault in the call is for `check` to describe."""
    try:
        isolated(_call_once, library, symbol, call)
    except DeathError as death:
        if death.status == -signal.SIGILL:
            message = f"{library.name} has an instruction that this CPU lacks. Build it for this CPU."
            raise UnsupportedError(message) from None
        if death.step != symbol:
            raise InputError(str(death)) from None


def _call_once(library: Library, symbol: str, call: TrialCall) -> None:
    with step(f"Loading {library.name}", 20):
        function = ctypes.CFUNCTYPE(None)(function_address(library, symbol))
    arrays = [memory.aligned_words(1, call.words) for _ in range(call.pointers)]
    with step(symbol, 2):
        function(*(ctypes.c_void_p(memory.address(each)) for each in arrays), *map(ctypes.c_size_t, call.integers))
