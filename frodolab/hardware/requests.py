"""What goes into the whole core for an operation, and what comes out."""

from typing import NamedTuple

from frodolab.errors import UnsupportedError
from frodolab.hardware.design import feeder_for
from frodolab.params import SETS, SIZES, Params

TITLES = {"keygen": "KeyGen", "encaps": "Encaps", "decaps": "Decaps"}
MASK_SEED_BYTES = 32
_OUTPUTS = {"keygen": ("pk", "sk"), "encaps": ("ct", "ss"), "decaps": ("ss",)}


class Request(NamedTuple):
    p: Params
    operation: str
    inputs: bytes  # the coins; pk and the coins; or sk, ct and any mask's seed
    masked: bool = False

    @property
    def output_lengths(self) -> list[int]:
        return [self.p.length(name) for name in _OUTPUTS[self.operation]]

    def command(self, size: int | None = None) -> int:
        """The bits of `rtl.kem.layouts.COMMAND`."""
        size = SIZES.index(self.p.n) if size is None else size
        return list(TITLES).index(self.operation) | size << 2 | (not self.p.len_salt) << 4 | self.masked << 5


def feeder_of_core(p: Params) -> str:
    feeder = feeder_for(p)
    if p not in SETS:
        raise UnsupportedError(f"The core has the twelve current sets built in, and cannot serve your own {p}.")
    return feeder


def words_of(data: bytes) -> list[int]:
    return [int.from_bytes(data[start : start + 8], "little") for start in range(0, len(data), 8)]
