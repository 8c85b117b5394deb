"""This module describes the machine on which a measurement is made."""

import importlib.metadata
import os
import platform
from typing import Any

import frodolab
from frodolab.simd import isa

_PACKAGES = ("numba", "llvmlite", "numpy", "pycryptodome")


def cores() -> int:
    """Return the number of logical CPUs that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def info() -> dict[str, Any]:
    """Describe this machine, and the software versions that affect the compiled code.

    Returns:
        A dictionary. "cpu", "microarchitecture" and "system" are names, and "cores" is the number of logical CPUs that
        this process may use. "instruction_sets" describes each instruction set that the CPU runs, best first.
        "versions" has the versions of frodolab, Python and the main dependencies.

    Example:
        >>> import frodolab
        >>> list(frodolab.info())
        ['cpu', 'microarchitecture', 'cores', 'system', 'instruction_sets', 'versions']
    """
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
