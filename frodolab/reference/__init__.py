"""FrodoKEM in plain Python: the oracle for everything else. It is slow and not constant-time."""

from frodolab.reference.api import KEM
from frodolab.reference.drbg import DRBG

__all__ = ["DRBG", "KEM"]
