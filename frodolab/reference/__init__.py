"""FrodoKEM in plain Python: the oracle for everything else. It is slow and not constant-time."""

from frodolab.reference.drbg import DRBG
from frodolab.reference.kem import KEM

__all__ = ["DRBG", "KEM"]
