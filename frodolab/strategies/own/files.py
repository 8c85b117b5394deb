"""This module runs a user's Python file, and reports where in it an error arose."""

import ctypes
import traceback
from pathlib import Path
from typing import Any

from frodolab.errors import InputError, unknown
from frodolab.program.libraries import require_first_version
from frodolab.strategies.own.imports import PrivateImports
from frodolab.support.identity import ABSENT, Identity, file_digest


def describe(error: BaseException) -> str:
    """Return a message for an error in a user's code, with the last line of the traceback that is the user's."""
    home = str(Path(__file__).parents[2])
    frames = traceback.extract_tb(error.__traceback__)
    theirs = [f for f in frames if not f.filename.startswith((home, "<frozen")) and "-packages" not in f.filename]
    where = f" ({Path(theirs[-1].filename).name}, line {theirs[-1].lineno})" if theirs else ""
    return f"{type(error).__name__}: {str(error).strip()[:1500]}{where}"


class LoadedFile:
    """A LoadedFile is one run of a user's file, with its own copy of each helper module that the file imports."""

    def __init__(self, path: Path) -> None:
        self._imports = PrivateImports(path)
        try:
            self._names = vars(self._imports.run())
        except (Exception, SystemExit) as error:
            raise InputError(f"Cannot load {path.name}: {describe(error)}") from None
        namespaces = (self._names, *map(vars, self._imports.modules.values()))
        values = (value for names in namespaces for value in names.values())
        opened = (str(value._name) for value in values if isinstance(value, ctypes.CDLL))
        libraries = {str(Path(name).absolute()) for name in opened if Path(name).name != name}
        self._compiled = {file: file_digest(file) for file in sorted(libraries | self._imports.extensions)}
        for file, version in self._compiled.items():
            if version != ABSENT:
                require_first_version(file, version)

    def identity(self) -> Identity:
        return Identity({**self._imports.digests, **self._compiled})

    def defined_as(self, name: str, shown: str) -> Any:
        """Return what the file defines under that name. `shown` is the path as the user wrote it."""
        if name not in self._names:
            functions = [key for key, item in self._names.items() if callable(item) and not key.startswith("_")]
            raise unknown(f"function in {shown}", name, functions)
        return self._names[name]


_latest: dict[Path, LoadedFile] = {}


def current(path: Path, shown: str) -> LoadedFile:
    """Return the file as it is now. It is run again if it or any of its helpers has changed."""
    if path not in _latest or _latest[path].identity().changed_file():
        try:
            path.open("rb").close()
        except OSError as error:
            raise InputError(f"Cannot read {shown}: {error.strerror}.") from None
        _latest[path] = LoadedFile(path)
    return _latest[path]


def load(path: Path, name: str, shown: str) -> Any:
    """Return what the file now defines under that name."""
    return current(path, shown).defined_as(name, shown)
