"""Write vectors to a file or a stream."""

import filecmp
import os
import shutil
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import IO

from frodolab.errors import InputError, choice, integer
from frodolab.params import Params, lookup
from frodolab.reference.drbg import MASTER_SEED
from frodolab.text import followed, partial_beside
from frodolab.vectors import exports, json_format, rsp_format, suites

FORMATS = ("rsp", "req", "digest", "json", "c", "mem")
_BY_SUFFIX = {".rsp": "rsp", ".req": "req", ".digest": "digest", ".json": "json", ".h": "c"}


def generate(
    params: str | Params,
    out: str | os.PathLike[str] | IO[bytes],
    *,
    format: str | None = None,
    suite: str | Iterable[str] = "kat",
    count: int | None = None,
    seed: bytes = MASTER_SEED,
    word_bits: int = 32,
    byte_order: str = "little",
    overwrite: bool = False,
) -> None:
    """Write vectors to a path or a binary stream; by default the official .rsp file, byte for byte.

    `format` is "rsp", "req", "digest", "json", "c" or "mem", and otherwise follows the path's suffix. "mem" makes a
    folder of `$readmemh` files, with `word_bits` and `byte_order`. A path appears only when it is complete, and one
    with other content is replaced only with `overwrite`. For `suite`, `count` and `seed`, see `cases`.
    """
    p, names = lookup(params), suites.expand(suite)
    path = Path(out) if isinstance(out, str | os.PathLike) else None
    kind = format or _BY_SUFFIX.get(path.suffix.lower() if path else "") or ("rsp" if names == ["kat"] else "json")
    kind = choice("format", kind, FORMATS)
    if kind in ("rsp", "req", "digest") and names != ["kat"]:
        raise InputError(f"The {kind} format holds only the kat suite. Choose json, c or mem.")
    cases, records = suites.cases(p, names, count=count, seed=seed), suites.record_count(names, count)
    if kind == "mem":
        if path is None:
            raise InputError("The mem format is a folder of files. Name one with --out.")
        if integer("word_bits", word_bits, 8, 4096) % 8:
            raise InputError(f"word_bits must be a multiple of 8, got {word_bits}.")
        order = choice("byte order", byte_order, ("little", "big"))
        _create(path, overwrite, lambda folder: exports.memory_files(p, cases, folder, word_bits, order), folder=True)
        return
    pieces = {
        "rsp": rsp_format.rsp(p, cases),
        "req": rsp_format.req(seed, records),
        "digest": rsp_format.digest(p, cases, seed, records),
        "json": json_format.write(p, cases),
        "c": exports.c_header(p, cases),
    }[kind]
    if not isinstance(out, str | os.PathLike):
        out.writelines(piece.encode() for piece in pieces)
    elif Path(out).is_char_device() or Path(out).is_fifo():
        _write(Path(out), pieces)
    else:
        _create(Path(out), overwrite, lambda file: _write(file, pieces), folder=False)


def _write(path: Path, pieces: Iterator[str]) -> None:
    with path.open("wb") as file:
        file.writelines(piece.encode() for piece in pieces)


def _create(path: Path, overwrite: bool, fill: Callable[[Path], None], *, folder: bool) -> None:
    """Fill a hidden neighbour, then move it into place."""
    target = followed(path)
    if target.exists() and target.is_dir() != folder:
        raise InputError(f"{path} is a {'file' if folder else 'folder'}, and this format is not.")
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = partial_beside(target)
    try:
        partial.mkdir() if folder else partial.touch()
        fill(partial)
        # Into a folder that exists, the files move one by one, which spares whatever else it holds.
        moves = (
            {new: target / new.name for new in partial.iterdir()} if folder and target.exists() else {partial: target}
        )
        for new, old in moves.items():
            if old.exists() and not overwrite and not filecmp.cmp(new, old, shallow=False):
                raise InputError(f"{old} exists with other content. Pass --overwrite to replace it.")
        for new, old in moves.items():
            shutil.move(new, followed(old))
    finally:
        shutil.rmtree(partial) if partial.is_dir() else partial.unlink(missing_ok=True)
