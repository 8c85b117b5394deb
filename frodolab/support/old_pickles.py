"""Modules that a release had and this one has not. Users' pickles name them, so they can still be imported.

When a class or a public function moves to another module, add its old place here, and never remove one.
"""

import importlib
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType

__all__: list[str] = []

# For each old module, where each of its names lives now.
MOVED = {
    "frodolab.bench.comparison": {"compare": "frodolab.results.comparison"},
    "frodolab.bench.findings": {"Findings": "frodolab.report.findings", "Section": "frodolab.report.page"},
    "frodolab.bench.plots": {"_Figure": "frodolab.report.style"},
    "frodolab.bench.reproduction": {"Reproduction": "frodolab.paper.reproduction", "reproduce": "frodolab.paper.run"},
    "frodolab.bench.results": {"Results": "frodolab.results.run", "load": "frodolab.paper.reproduction"},
    "frodolab.bench.tables": {"export_table": "frodolab.report.tables"},
    "frodolab.simd.cache": {"clear_cache": "frodolab.support.cache"},
    "frodolab.strategies.custom": {"Custom": "frodolab.strategies.own.python"},
}


class _Importer:
    """Python asks it last, about the modules that it found no file for."""

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        return ModuleSpec(name, self) if name in MOVED else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        """An ordinary module will do."""

    def exec_module(self, module: ModuleType) -> None:
        for name, home in MOVED[module.__name__].items():
            setattr(module, name, getattr(importlib.import_module(home), name))


def install() -> None:
    sys.meta_path.append(_Importer())
