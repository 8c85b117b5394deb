"""This module defines the payloads of the engine's streams and ports.

The first field of a layout, and the first entry of an array, is in the lowest bits.
"""

from typing import TYPE_CHECKING, Any

from amaranth import Shape
from amaranth.lib import data, stream, wiring

from frodolab.hardware.design import BEAT, LARGEST_N, TABLES
from frodolab.params import LEN_SEED_A, NBAR

if TYPE_CHECKING:  # Amaranth's enum module has no type annotations, and behaves like the standard one
    import enum
else:
    from amaranth.lib import enum


class Mode(enum.Enum, shape=3):
    """A Mode selects the product that the matrix unit computes.

    In every mode, the unit multiplies its stored 8 × n matrix with lines (rows or columns of the other factor) that
    stream in, and accumulates into its result memory.
    """

    AS = 0  # Stored: the transpose of S. Lines: the rows of A. Result: the transpose of AS + E.
    SA = 1  # Stored: S'. Lines: the rows of A. Result: S'A + E'.
    SB = 2  # Stored: S'. Lines: the rows of B. Result: S'B + E''.
    BS = 3  # Stored: the transpose of S. Lines: the rows of B'. Result: the transpose of C - B'S.
    BS_MASKED = 4  # Stored: B'. Lines: the columns of S0, then of S1. Result: C - B'S0 beside -B'S1.


def uses_a(mode: Any) -> Any:
    """Return an expression that is high if the lines of that mode are the rows of A."""
    return (mode == Mode.AS) | (mode == Mode.SA)


SIZE = Shape.cast(range(LARGEST_N + 1))
ENTRIES = data.ArrayLayout(16, BEAT)
MATRIX = data.StructLayout({"n": SIZE, "seed": 8 * LEN_SEED_A})  # which A a feeder is to generate
FEEDER = {"matrix": wiring.In(stream.Signature(MATRIX)), "beats": wiring.Out(stream.Signature(ENTRIES))}
PRODUCT = data.StructLayout({"mode": Mode, "n": SIZE, "q_bits": range(17)})
COMMAND = data.StructLayout({"product": PRODUCT, "seed": 8 * LEN_SEED_A})


def place(width: int) -> Any:
    """Return the layout of a word's address in a matrix with eight rows.

    The word is the `width` neighbouring entries of row `row` that start at column `width` × `word`.
    """
    return data.StructLayout({"row": range(NBAR), "word": range(LARGEST_N // width)})


def write(width: int) -> Any:
    """Return the layout of a write of one word, to the result memory if `to_result`, or else to the stored matrix.

    Only the entries whose bit in `mask` is set are written.
    """
    fields = {"place": place(width), "to_result": 1, "mask": width, "entries": data.ArrayLayout(16, width)}
    return data.StructLayout(fields)


def load(width: int) -> Any:
    """Return the layout of a write whose entries first pass through the sampler, with `table` 1, 2 or 3.

    With `table` 0, the entries are written unchanged.
    """
    return data.StructLayout({"write": write(width), "table": range(len(TABLES) + 1)})
