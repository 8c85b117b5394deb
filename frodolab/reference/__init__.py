"""This package implements FrodoKEM in plain Python, as the oracle against which everything else is tested.

The code is slow and not constant-time.
"""

from frodolab.reference.api import KEM
from frodolab.reference.drbg import DRBG

__all__ = ["DRBG", "KEM"]
