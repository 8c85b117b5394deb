"""What the core's ports and its parts carry. The first field, and the first byte, has the lowest bits."""

from typing import TYPE_CHECKING

from amaranth.lib import data

from frodolab.hardware.cost import UNITS
from frodolab.hardware.rtl.layouts import SIZE, Mode

if TYPE_CHECKING:  # Amaranth's has no annotations, and behaves like this one
    import enum
else:
    from amaranth.lib import enum

STREAM_BYTES = 8  # in a word of `input` or `output`; every key, coin and ciphertext is a whole number of them
GROUP_BYTES = 16  # eight entries
COUNT = range(GROUP_BYTES + 1)
ADDRESS = 16
CHUNK = data.StructLayout({"data": 8 * GROUP_BYTES, "count": COUNT})  # only the first `count` bytes matter


class Operation(enum.Enum, shape=2):
    KEYGEN = 0
    ENCAPS = 1
    DECAPS = 2


class Phase(enum.Enum, shape=2):
    IDLE = 0
    LOADING = 1
    COMPUTING = 2
    UNLOADING = 3


class Source(enum.Enum, shape=3):
    CONSTANT = 0
    INPUT = 1
    BYTES = 2
    HASH = 3
    ROWS = 4  # of the unit's result
    COLUMNS = 5


class Before(enum.Enum, shape=2):
    """From bytes to entries."""

    NOTHING = 0
    UNPACK = 1
    ENCODE = 2
    SAMPLE = 3


class Combine(enum.Enum, shape=2):
    """With the second operand, from the memory of entries."""

    NOTHING = 0
    ADD = 1
    SUBTRACT_FROM = 2
    REPLACE_IF_REJECTED = 3


class After(enum.Enum, shape=2):
    """From entries to bytes."""

    NOTHING = 0
    PACK = 1
    DECODE = 2


class Length(enum.Enum, shape=4):
    """Of what a step takes from its source. The parameter set turns it into bytes."""

    ONE = 0
    SEED_A = 1
    MASK_SEED = 2
    SEC = 3
    SEED_SE = 4
    SALT = 5
    PK = 6
    PACKED = 7
    PACKED_SMALL = 8
    MATRIX = 9
    SMALL = 10


COMMAND = data.StructLayout({"operation": 2, "size": 2, "ephemeral": 1, "masked": 1})
ACTIVITY = data.StructLayout(dict.fromkeys(UNITS, 1))
LEVEL = data.StructLayout({"size": 2, "n": SIZE, "D": range(17), "B": range(5), "table": 2, "shake128": 1})
SINKS = data.StructLayout(
    dict.fromkeys(("output", "bytes", "entries", "hash", "seed", "stored", "lines", "compare"), 1)
)
STEP = data.StructLayout(
    {
        "phase": Phase,
        "length": Length,
        "source": Source,
        "origin": ADDRESS,  # in the memory of bytes; or the constant; or which eight columns of the result
        "before": Before,
        "combine": Combine,
        "operand": ADDRESS,
        "after": After,
        "sinks": SINKS,
        "target": ADDRESS,
        "new_hash": 1,  # before the step
        "end_hash": 1,  # after it
        "multiplies": 1,  # it starts a product, which goes on beside this step and the next
        "mode": Mode,
        "last": 1,
    }
)
