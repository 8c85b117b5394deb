"""This package is a lab for matrix multiplication in FrodoKEM. Only the names that an `__all__` lists are public.

`matmul` computes one product with a chosen strategy, and `KEM` runs the whole scheme. `check_strategy` tests a
strategy against the `reference`, `sweep` times strategies against each other, and `export` writes a C library.
"""

import importlib
from typing import TYPE_CHECKING, Any

from frodolab.support import interrupts, old_pickles

if TYPE_CHECKING:
    from frodolab import hardware, m4, params, reference, simd, vectors
    from frodolab.batch.kem import KEM
    from frodolab.batch.keys import PreparedKey
    from frodolab.bench.explain import explain
    from frodolab.bench.machine import info
    from frodolab.bench.operations import benchmark
    from frodolab.bench.sweeps import sweep
    from frodolab.bench.tuner import tune
    from frodolab.check.checker import CheckReport, check_strategy
    from frodolab.check.conformance.runner import conform
    from frodolab.check.conformance.verdicts import Conformance
    from frodolab.errors import CheckError, InputError, InputTypeError, UnsupportedError
    from frodolab.exporting.exporter import export
    from frodolab.matrix.public import PublicMatrix
    from frodolab.paper.reproduction import Reproduction, load
    from frodolab.paper.run import reproduce
    from frodolab.report.findings import Findings
    from frodolab.report.tables import export_table
    from frodolab.results.comparison import compare
    from frodolab.results.run import Results
    from frodolab.strategies.api import matmul, plan
    from frodolab.strategies.registry import list_strategies, strategy
    from frodolab.support.cache import clear_cache

__version__ = "0.2.0"

__all__ = [
    "KEM",
    "CheckError",
    "CheckReport",
    "Conformance",
    "Findings",
    "InputError",
    "InputTypeError",
    "PreparedKey",
    "PublicMatrix",
    "Reproduction",
    "Results",
    "UnsupportedError",
    "benchmark",
    "check_strategy",
    "clear_cache",
    "compare",
    "conform",
    "explain",
    "export",
    "export_table",
    "hardware",
    "info",
    "list_strategies",
    "load",
    "m4",
    "matmul",
    "params",
    "plan",
    "reference",
    "reproduce",
    "simd",
    "strategy",
    "sweep",
    "tune",
    "vectors",
]

# Names load on first use, so that the reference and `frodolab --help` start without numpy or numba.
_HOMES = {
    "KEM": "batch.kem",
    "CheckError": "errors",
    "Findings": "report.findings",
    "InputError": "errors",
    "InputTypeError": "errors",
    "PreparedKey": "batch.keys",
    "PublicMatrix": "matrix.public",
    "Reproduction": "paper.reproduction",
    "Results": "results.run",
    "UnsupportedError": "errors",
    "benchmark": "bench.operations",
    "clear_cache": "support.cache",
    "explain": "bench.explain",
    "export": "exporting.exporter",
    "info": "bench.machine",
    "list_strategies": "strategies.registry",
    "load": "paper.reproduction",
    "matmul": "strategies.api",
    "plan": "strategies.api",
    "reproduce": "paper.run",
    "sweep": "bench.sweeps",
    "CheckReport": "check.checker",
    "check_strategy": "check.checker",
    "Conformance": "check.conformance.verdicts",
    "conform": "check.conformance.runner",
    "compare": "results.comparison",
    "export_table": "report.tables",
    "strategy": "strategies.registry",
    "tune": "bench.tuner",
}

old_pickles.install()


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'frodolab' has no attribute {name!r}")
    with interrupts.deferred():  # numpy and numba cannot be imported again after half an import
        module = importlib.import_module(f"frodolab.{_HOMES.get(name, name)}")
    globals()[name] = getattr(module, name) if name in _HOMES else module
    return globals()[name]


def __dir__() -> list[str]:
    return list(__all__)
