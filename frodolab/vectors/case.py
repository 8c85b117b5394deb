"""What a test case is: a function of the scheme, with inputs and expected outputs as bytes.

A matrix is its entries row by row, as 16-bit little-endian words. Samples and secrets are in two's complement; other
entries are reduced modulo q.
"""

from dataclasses import dataclass
from typing import NamedTuple


class Signature(NamedTuple):
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]


FUNCTIONS = {
    "kem": Signature(("seed", "keygenCoins", "encapsCoins"), ("pk", "sk", "ct", "ss")),
    "encaps": Signature(("pk", "encapsCoins"), ("ct", "ss")),
    "decaps": Signature(("sk", "ct"), ("ss",)),
    "gen": Signature(("seedA", "i"), ("row",)),
    "sample": Signature(("r",), ("e",)),
    "pack": Signature(("matrix",), ("packed",)),
    "unpack": Signature(("packed",), ("matrix",)),
    "encode": Signature(("mu",), ("matrix",)),
    "decode": Signature(("matrix",), ("mu",)),
    # A is Gen(seedA). If seedA is empty, the words of aPattern are repeated to fill it.
    "mulAddAS": Signature(("seedA", "aPattern", "ST", "E"), ("B",)),
    "mulAddSA": Signature(("seedA", "aPattern", "Sp", "Ep"), ("Bp",)),
}

FLAGS = {
    "Normal": "An ordinary input.",
    "ImplicitRejection": "The ciphertext is invalid. Decaps must not fail, but return the hash of ct and s.",
    "SameMessage": "The change leaves mu as it was, so only the comparison of that very entry can notice it.",
    "WrongLength": "An input has the wrong length, and must be refused.",
    "Boundary": "The inputs lie on both sides of each point at which the output changes.",
    "Extreme": "Large or lopsided operands, which expose overflows and sign errors.",
    "Layout": "The inputs tell rows from columns, and one order of bits or bytes from another.",
    "Batch": "S' has another number of rows than eight.",
}


@dataclass(frozen=True)
class Case:
    """One test. If `result` is "invalid", the function must refuse the inputs, and `outputs` is empty."""

    function: str
    comment: str
    flags: tuple[str, ...]
    inputs: dict[str, bytes]
    outputs: dict[str, bytes]
    result: str = "valid"

    def __repr__(self) -> str:
        return f"<Case of {self.function}: {self.comment}>"
