"""The record of where a measurement was made."""

import importlib.metadata
import os
import platform
from typing import Any

import frodolab
from frodolab.simd import isa

_PACKAGES = ("numba", "llvmlite", "numpy", "pycryptodome")


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def info() -> dict[str, Any]:
    """The CPU, the instruction sets that it runs (best first), and the versions that shape the compiled code."""
    return {
        "cpu": isa.cpu_name(),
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
