"""The record of where a measurement was made."""

import contextlib
import importlib.metadata
import os
import platform
import re
import subprocess
from pathlib import Path
from typing import Any

import frodolab
from frodolab.simd import isa

_PACKAGES = ("numba", "llvmlite", "numpy", "pycryptodome")


def _cpu() -> str:
    with contextlib.suppress(OSError):
        if found := re.search(r"^model name\s*: (.+)", Path("/proc/cpuinfo").read_text(), re.MULTILINE):
            return found[1]
    if platform.system() == "Darwin":
        with contextlib.suppress(OSError, subprocess.SubprocessError):
            return subprocess.check_output(["sysctl", "-n", "machdep.cpu.brand_string"], text=True).strip()
    return platform.processor() or platform.machine()


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def info() -> dict[str, Any]:
    """The CPU, the instruction sets that it runs (best first), and the versions that shape the compiled code."""
    return {
        "cpu": _cpu(),
        "microarchitecture": isa.microarchitecture(),
        "cores": cores(),
        "system": f"{platform.system()} {platform.machine()}",
        "instruction_sets": {name: target.describe() for name, target in isa.available().items()},
        "versions": {
            "frodolab": frodolab.__version__,
            "python": platform.python_version(),
            **{name: importlib.metadata.version(name) for name in _PACKAGES},
        },
    }
