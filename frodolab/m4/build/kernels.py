"""Which files make up a kernel, and which products it serves."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from frodolab.errors import InputError, InputTypeError, choice
from frodolab.params import Params

FIRMWARE = Path(__file__).parents[1] / "firmware"
PRODUCTS = {"as": "AS", "sa": "S'A", "sb": "S'B", "bs": "B'S"}
SUFFIXES = (".c", ".s", ".sx", ".asm")

_BUILT_IN = {
    "c": ("plain.c",),
    "inner-product": ("inner_product.c", "inner_product.S"),
    "row-by-chunk": ("row_by_chunk.c", "row_by_chunk.S"),
    "least-memory": ("least_memory.c",),
    "blocked": ("blocked.c", "blocked.S"),
}
NAMES = tuple(_BUILT_IN)
PAPER = "paper"  # for a whole KEM: the paper's routine for each product


class Kernel(NamedTuple):
    name: str
    files: tuple[Path, ...]
    built_in: bool

    def serves(self, p: Params, product: str) -> bool:
        """Of the paper's two routines, each product has one. What a user's files define shows only after a build."""
        return (
            not self.built_in or self.name not in ("inner-product", "row-by-chunk") or self.name == papers(p, product)
        )


def papers(p: Params, product: str) -> str:
    """The paper's routine. xoshiro generates columns, which exchanges the roles of the two."""
    return "inner-product" if product in ("bs", "sa" if p.generator == "xoshiro" else "as") else "row-by-chunk"


def product_named(name: object) -> str:
    return choice("product", name.replace("'", "").replace("′", "") if isinstance(name, str) else name, PRODUCTS)


def is_file(spec: object) -> bool:
    return isinstance(spec, os.PathLike) or (isinstance(spec, str) and bool(Path(spec).suffix))


def find(spec: object) -> Kernel:
    """A built-in kernel's name, a user's file, or several files that are linked together."""
    if isinstance(spec, str) and not is_file(spec):
        name = choice("kernel", spec.replace("_", "-"), NAMES)
        return Kernel(name, tuple(FIRMWARE / file for file in _BUILT_IN[name]), built_in=True)
    parts: Sequence[Any] = spec if isinstance(spec, list | tuple) else [spec]
    if not parts or not all(isinstance(part, str | os.PathLike) for part in parts):
        raise InputTypeError(f"A kernel is one of {', '.join(NAMES)}, or the paths of its files, got {spec!r}.")
    files = tuple(dict.fromkeys(map(Path, parts)))
    for file in files:
        if file.suffix.lower() not in SUFFIXES:
            raise InputError(f"{file} is neither C (.c) nor assembly (.S or .s).")
        if not file.is_file():
            raise InputError(f"Cannot read {file}: there is no such file.")
    return Kernel(" + ".join(file.name for file in files), files, built_in=False)
