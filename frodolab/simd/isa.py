"""This module defines the instruction sets that routines are compiled for, and detects which of them this CPU runs."""

import contextlib
import ctypes
import functools
import os
import platform
import re
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import llvmlite.binding as llvm

from frodolab.errors import UnsupportedError, choice, unknown

NAMES = ("avx512", "avx2-vaes", "avx2", "neon", "portable")

_AVX2 = frozenset({"avx", "avx2"})
_AVX512 = _AVX2 | {"avx512f", "avx512bw", "avx512dq", "avx512vl"}
_SCALAR_X86 = frozenset({"bmi", "bmi2"})

AMX, PLAIN = "amx", "plain"  # the kinds of matrix unit: Intel's, and its emulation in vectors, for tests
AMX_FEATURES = frozenset({"amx-tile", "amx-int8"})

HOST_TRIPLE: str = llvm.get_process_triple()


class Isa(NamedTuple):
    """An Isa is a compilation target, which need not be this machine.

    Its code uses the architecture's baseline instructions, `features`, and nothing else. The matrix unit is not among
    `features`, since only the programs that use it require it.
    """

    name: str
    features: frozenset[str]
    lanes: int  # 16-bit words in a vector
    registers: int
    triple: str  # LLVM's name for the architecture and the system
    matrix_unit: str = ""  # AMX or PLAIN, if it has one

    @property
    def aes_lanes(self) -> int:
        """Return the number of 16-bit words in the widest vector that one AES instruction takes."""
        return self.lanes if "vaes" in self.features else 8

    @property
    def keccak_lanes(self) -> int:
        """Return the number of Keccak states that are permuted in parallel."""
        return 1 if self.name == "portable" else self.lanes // 4

    @property
    def has_vnni(self) -> bool:
        """Return whether the target has VNNI, with which one instruction multiplies pairs and accumulates them."""
        return bool(self.features & {"avx512vnni", "avxvnni"})

    def describe(self) -> str:
        """Return a one-line summary of the target's vector width and its support for AES and Keccak."""
        aes = "AES-NI" if self.name.startswith("avx") else "ARMv8 AES"
        aes = "VAES" if "vaes" in self.features else aes if "aes" in self.features else "table AES"
        vnni = ", VNNI" if self.has_vnni else ""
        sha3 = " with SHA-3 instructions" if "sha3" in self.features else ""
        unit = ", a matrix unit (AMX)" if self.matrix_unit == AMX else ""
        return f"{16 * self.lanes}-bit vectors{vnni}{unit}, {aes}, {self.keccak_lanes}-lane Keccak{sha3}"


def architecture(triple: str = HOST_TRIPLE) -> str:
    """Return the architecture in an LLVM target triple, such as "x86_64" or "aarch64"."""
    machine = triple.partition("-")[0]
    return {"arm64": "aarch64"}.get(machine, machine)


def _host_features() -> set[str]:
    if architecture() == "aarch64":
        # LLVM reports nothing on Apple Silicon, and reads the wrong /proc/cpuinfo under an emulator.
        if sys.platform != "linux":
            return {"neon", "aes", "sha3"} if sys.platform == "darwin" else {"neon"}
        at_hwcap, bits = 16, {"aes": 3, "sha3": 17}
        capabilities = ctypes.CDLL(None).getauxval(at_hwcap)
        return {"neon", *(name for name, bit in bits.items() if capabilities >> bit & 1)}
    try:
        return {name for name, present in llvm.get_host_cpu_features().items() if present}
    except RuntimeError:
        return set()


@functools.cache
def _usable_features() -> frozenset[str]:
    """Return the features of this CPU, without those that numba's environment variables switch off.

    The variables cannot add a feature, since using one that the CPU lacks would kill the process.
    """
    features = _host_features()
    allowed = os.environ.get("NUMBA_CPU_FEATURES", "" if os.environ.get("NUMBA_CPU_NAME") == "generic" else None)
    if allowed is not None:
        features &= {flag[1:] for flag in allowed.split(",") if flag.startswith("+")}
    if os.environ.get("NUMBA_ENABLE_AVX") == "0":
        features -= _AVX512
    return frozenset(features)


def offered_by(features: frozenset[str], triple: str = HOST_TRIPLE) -> dict[str, Isa]:
    """Return the instruction sets that a CPU with these features runs, by name and best first."""
    found = []
    if features >= _AVX512:
        extras = {"avx512vnni", "avx512vbmi", "aes"} | ({"vaes"} if "aes" in features else set())
        unit = AMX if features >= AMX_FEATURES and "linux" in triple else ""  # only Linux is asked for AMX
        found.append(Isa("avx512", _AVX512 | features & (_SCALAR_X86 | extras), 32, 32, triple, unit))
    if features >= _AVX2 | {"aes", "vaes"}:
        found.append(Isa("avx2-vaes", _AVX2 | features & (_SCALAR_X86 | {"aes", "vaes", "avxvnni"}), 16, 16, triple))
    if features >= _AVX2:
        found.append(Isa("avx2", _AVX2 | features & (_SCALAR_X86 | {"aes"}), 16, 16, triple))
    if "neon" in features:
        found.append(Isa("neon", features & {"neon", "aes", "sha3"}, 8, 32, triple))
    found.append(Isa("portable", frozenset(), 8, 16, triple))
    return {isa.name: isa for isa in found}


@functools.cache
def available() -> dict[str, Isa]:
    """Return the instruction sets that this CPU runs, by name and best first."""
    return offered_by(_usable_features())


def resolve(name: str | Isa = "auto") -> Isa:
    """Return the instruction set of that name. "auto" selects the best one that this CPU runs."""
    if isinstance(name, str):
        return _named(name)
    if not isinstance(name, Isa):
        raise unknown("instruction set", name, ("auto", *NAMES))
    return name


@functools.cache
def _named(name: str) -> Isa:
    name = choice("instruction set", name, ("auto", *NAMES))
    if name == "auto":
        return next(iter(available().values()))
    if name not in available():
        raise UnsupportedError(f"This CPU does not run {name}. It runs: {', '.join(available())}.")
    return available()[name]


def require_runnable(isa: Isa) -> None:
    """Raise UnsupportedError if this machine cannot run the target's code, which would kill the process."""
    if architecture(isa.triple) != architecture():
        raise UnsupportedError(f"This program is for {isa.triple}, but this machine is {HOST_TRIPLE}.")
    if missing := isa.features - _usable_features():
        raise UnsupportedError(f"This program needs {', '.join(sorted(missing))}, which this CPU lacks.")


def microarchitecture() -> str:
    """Return LLVM's name for this CPU, such as "icelake-server". A virtual machine's model name often hides it."""
    return str(llvm.get_host_cpu_name())


@functools.cache
def cpu_name() -> str:
    """Return the CPU's model name as the operating system reports it."""
    with contextlib.suppress(OSError):
        if found := re.search(r"^model name\s*: (.+)", Path("/proc/cpuinfo").read_text(), re.MULTILINE):
            return found[1]
    if platform.system() == "Darwin":
        with contextlib.suppress(OSError, subprocess.SubprocessError):
            return subprocess.check_output(["sysctl", "-n", "machdep.cpu.brand_string"], text=True).strip()
    return platform.processor() or platform.machine()


def native_lanes() -> int:
    """Return the number of 16-bit words in the widest vector.

    Inside a compiled function the result is a compile-time constant, which can be a size of a `Tile`.

    Returns:
        Inside a strategy, the number for the instruction set that it is compiled for. Elsewhere, that for this CPU.
    """
    return resolve().lanes
