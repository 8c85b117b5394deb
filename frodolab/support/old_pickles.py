"""This module lets users' pickles load although their classes have moved to other modules.

A pickle names the module of each class. When a class that a public object can hold moves, add its old place here.
"""

import importlib
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType

__all__: list[str] = []

# This table maps each old module to its classes, and each class to the module that has it now.
MOVED = {
    "frodolab.bench.findings": {"Findings": "frodolab.report.findings", "Section": "frodolab.report.page"},
    "frodolab.bench.hot_loop": {"Loop": "frodolab.bench.engine.hot_loop"},
    "frodolab.bench.plots": {"_Figure": "frodolab.report.style"},
    "frodolab.bench.reproduction": {"Reproduction": "frodolab.paper.reproduction"},
    "frodolab.bench.results": {"Results": "frodolab.results.run"},
    "frodolab.hardware.routing": {"Routed": "frodolab.hardware.flows.routing"},
    "frodolab.hardware.standard_cells": {"Asic": "frodolab.hardware.flows.standard_cells"},
    "frodolab.hardware.synthesis": {"Area": "frodolab.hardware.flows.synthesis"},
    "frodolab.m4.image": {"Image": "frodolab.m4.build.image"},
    "frodolab.m4.operations": {"Firmware": "frodolab.m4.emulator.operations"},
    "frodolab.strategies.custom": {"Custom": "frodolab.strategies.own.python"},
}


class _Importer:
    """This importer recreates the modules in `MOVED`. Python asks it last, about modules that have no file."""

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        return ModuleSpec(name, self) if name in MOVED else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        """Return None, so that Python creates an ordinary module."""

    def exec_module(self, module: ModuleType) -> None:
        for name, home in MOVED[module.__name__].items():
            setattr(module, name, getattr(importlib.import_module(home), name))


def install() -> None:
    """Make the old module names importable in this process."""
    sys.meta_path.append(_Importer())
