"""This module defines a test case: a function of FrodoKEM, with its inputs and expected outputs as bytes.

A matrix is stored row by row, as 16-bit little-endian words. Samples and secrets are in two's complement; other entries
are reduced modulo q.
"""

from dataclasses import dataclass
from typing import NamedTuple


class Signature(NamedTuple):
    """A Signature holds the names of a tested function's inputs and outputs."""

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
    """A Case is one test of a FrodoKEM function, with its inputs and expected outputs.

    A matrix is stored row by row, as 16-bit little-endian words. Samples and secrets are in two's complement; other
    entries are reduced modulo q.

    Attributes:
        function: The function under test: "kem" (KeyGen, then Encaps), "encaps", "decaps", "gen", "sample", "pack",
            "unpack", "encode", "decode", "mulAddAS" (AS + E) or "mulAddSA" (S'A + E').
        comment: A short description of the inputs.
        flags: The kinds of test that the case belongs to, such as "Normal", "Boundary" or "ImplicitRejection".
        inputs: The function's inputs by name.
        outputs: The expected outputs by name. An invalid case has none.
        result: "valid", or "invalid" if the function must refuse the inputs. An implicit rejection is "valid", with the
            rejection secret as its ss.
    """

    function: str
    comment: str
    flags: tuple[str, ...]
    inputs: dict[str, bytes]
    outputs: dict[str, bytes]
    result: str = "valid"

    def __repr__(self) -> str:
        return f"<Case of {self.function}: {self.comment}>"
