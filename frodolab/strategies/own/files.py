"""Running a user's Python file, and saying where in it something went wrong."""

import functools
import hashlib
import importlib.machinery
import sys
import traceback
import types
from pathlib import Path
from typing import Any, NoReturn

from frodolab.errors import InputError, unknown

MODULE_PREFIX = "_frodolab_strategy_"

_neighbours: dict[Path, set[Path]] = {}


def describe(error: BaseException) -> str:
    """An error in a user's code, with the last line that is theirs."""
    home = str(Path(__file__).parents[2])
    frames = traceback.extract_tb(error.__traceback__)
    theirs = [f for f in frames if not f.filename.startswith((home, "<frozen")) and "-packages" not in f.filename]
    where = f" ({Path(theirs[-1].filename).name}, line {theirs[-1].lineno})" if theirs else ""
    return f"{type(error).__name__}: {str(error).strip()[:1500]}{where}"


class _Uncached(importlib.machinery.SourceFileLoader):
    def path_stats(self, path: str) -> NoReturn:
        """Without these there is no bytecode cache, which would miss an edit within the same second."""
        raise OSError


@functools.cache
def _module(path: Path, source: bytes) -> types.ModuleType:
    """Run the file, once for each content. While it runs, it can import its neighbours."""
    module = types.ModuleType(MODULE_PREFIX + hashlib.sha256(bytes(path)).hexdigest()[:12])
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    sys.path.insert(0, str(path.parent))
    imported = set(sys.modules)
    try:
        _Uncached(module.__name__, str(path)).exec_module(module)
    except (Exception, SystemExit) as error:
        raise InputError(f"Cannot load {path.name}: {describe(error)}") from None
    finally:
        sys.path.remove(str(path.parent))
    for name in sys.modules.keys() - imported:
        file, beside = Path(getattr(sys.modules[name], "__file__", None) or ""), path.parent / name.partition(".")[0]
        if file == beside.with_suffix(".py") or file.is_relative_to(beside):
            _neighbours.setdefault(path, set()).add(file)
    return module


def neighbours(path: Path) -> list[Path]:
    """The files beside it that it imported."""
    return sorted(_neighbours.get(path, ()))


def load(path: Path, name: str, shown: str) -> Any:
    """What the file defines under that name. `shown` is the path as the user wrote it."""
    try:
        found = vars(_module(path, path.read_bytes()))
    except OSError as error:
        raise InputError(f"Cannot read {shown}: {error.strerror}.") from None
    if name not in found:
        functions = [key for key, item in found.items() if callable(item) and not key.startswith("_")]
        raise unknown(f"function in {shown}", name, functions)
    return found[name]
