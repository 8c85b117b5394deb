"""From a user's C file to a shared library or to assembly, with the user's compiler."""

import functools
import hashlib
import os
import re
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

from frodolab import cache
from frodolab.errors import InputError, UnsupportedError
from frodolab.simd.isa import Isa, architecture, microarchitecture
from frodolab.support.text import c_source

_MOST_SECONDS, _MOST_LINES = 300, 40
_ENTERED = re.compile(r'^# 1 "((?:[^"\\]|\\.)*)" 1$', re.MULTILINE)  # the preprocessor's mark for a user's header
_MAKES_GLOBAL = re.compile(r"^\s*\.(?:globl|global|weak)\s+([\w.$]+).*\n", re.MULTILINE)
_ARM_EXTENSIONS = {"aes": "+crypto", "sha3": "+sha3"}


def words(name: str, text: object) -> list[str]:
    """As a shell would split them."""
    try:
        return shlex.split(text if isinstance(text, str) else "'")
    except ValueError:
        raise InputError(f"{name} must be words as in a shell, got {text!r}.") from None


def command() -> tuple[str, ...]:
    """$CC and $CFLAGS."""
    return (*(words("$CC", os.environ.get("CC", "")) or ["cc"]), "-O3", *words("$CFLAGS", os.environ.get("CFLAGS", "")))


def target_flags(isa: Isa) -> list[str]:
    if architecture(isa.triple) == "x86_64":
        return ["-march=x86-64", *(f"-m{feature}" for feature in sorted(isa.features))]
    version = "armv8.2-a" if "sha3" in isa.features else "armv8-a"
    return [f"-march={version}" + "".join(text for name, text in _ARM_EXTENSIONS.items() if name in isa.features)]


def require_target(compiler: Sequence[str], path: Path, isa: Isa) -> None:
    """Only an export can be for another architecture than this machine's."""
    wanted = architecture(isa.triple)
    if wanted != architecture() and shutil.which(compiler[0]):
        said = subprocess.run([*compiler, "-dumpmachine"], stdin=subprocess.DEVNULL, capture_output=True, text=True)
        if architecture(said.stdout) != wanted:
            example = f"CC={wanted}-linux-gnu-gcc"
            raise UnsupportedError(
                f"{path.name} needs a compiler for {isa.name}, and {compiler[0]} is none. Set {example}."
            )


def _run(compiler: Sequence[str], path: Path, flags: Sequence[str]) -> bytes:
    """What the compiler writes. It gets a copy of the file, in UTF-8."""
    if not shutil.which(compiler[0]):
        message = f"{path.name} needs a C compiler, and {compiler[0]} was not found. Install one, or set $CC."
        raise UnsupportedError(message)
    with tempfile.TemporaryDirectory(prefix="frodolab-") as folder:
        copy, output = Path(folder, "kernel.c"), Path(folder, "output")
        copy.write_text(c_source(path), encoding="utf-8", errors="replace")
        arguments = [*compiler, "-fPIC", "-iquote", str(path.parent), str(copy), *flags, "-o", str(output)]
        try:
            done = subprocess.run(arguments, stdin=subprocess.DEVNULL, capture_output=True, timeout=_MOST_SECONDS)
        except subprocess.TimeoutExpired:
            raise InputError(f"The build of {path.name} did not end within {_MOST_SECONDS} seconds.") from None
        if done.returncode or not output.exists():
            said = done.stderr.decode(errors="replace").replace(str(copy), str(path)).splitlines()[:_MOST_LINES]
            raise InputError("\n".join([f"{path.name} does not build with {compiler[0]}:", *said]))
        return output.read_bytes().replace(bytes(copy), b"kernel.c") if "-E" in flags else output.read_bytes()


def preprocessed(compiler: Sequence[str], path: Path, flags: Sequence[str]) -> bytes:
    return _run(compiler, path, [*flags, "-E"])


def headers(text: bytes) -> set[Path]:
    """Those in preprocessed text, without the system's."""
    names = (re.sub(r"\\(.)", r"\1", name) for name in _ENTERED.findall(os.fsdecode(text)))
    return {Path(name).resolve() for name in names if not name.startswith("<")}


@functools.cache
def _version(compiler: Sequence[str]) -> bytes:
    return subprocess.run([*compiler, "--version"], stdin=subprocess.DEVNULL, capture_output=True).stdout


def built(compiler: Sequence[str], path: Path, flags: Sequence[str], text: bytes) -> bytes:
    """The library, from the cache if it has one of this preprocessed `text`."""
    linked = [Path(flag).read_bytes() for flag in flags if not flag.startswith("-") and os.path.isfile(flag)]
    identity = repr((compiler, _version(compiler), flags, microarchitecture())).encode()  # a flag may say "native"
    key = "c_" + hashlib.sha256(b"\0".join([identity, text, *linked])).hexdigest()[:32]
    if (content := cache.read(key)) is None:
        content = _run(compiler, path, ["-shared", *flags])
        cache.write(key, content)
    return content


def assembly(compiler: Sequence[str], path: Path, flags: Sequence[str], symbol: str, new_name: str) -> str:
    """In which `symbol` is also called `new_name`, and no other name is global. It must need only libc."""
    alone = [flag for flag in flags if not flag.startswith(("-l", "-L", "-Wl,")) and not os.path.isfile(flag)]
    try:
        _run(compiler, path, [*alone, "-shared", "-Wl,-z,defs"])
    except InputError as error:
        raise UnsupportedError(f"it needs more than its own file and libc. {error}") from None
    text = _run(compiler, path, [*alone, "-S", "-g0", "-fno-lto", "-fno-common", "-fvisibility=hidden"]).decode()
    defined = set(re.findall(r"^\s*(?:\.set\s+)?([\w.$]+)[:,]", text, re.MULTILINE))
    if symbol not in {found[1] for found in _MAKES_GLOBAL.finditer(text)} & defined:
        raise InputError(f"{path.name} has no function {symbol}. It must not be static.")
    text = _MAKES_GLOBAL.sub(lambda found: "" if found[1] in defined else found[0], text)
    text = re.sub(r"^\s*\.addrsig.*\n", "", text, flags=re.MULTILINE)  # which only clang's assembler knows
    return f"{text}\t.globl\t{new_name}\n\t.set\t{new_name}, {symbol}\n"
