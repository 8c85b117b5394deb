"""This package helps implementers of FrodoKEM to test their code with test vectors.

`generate` writes vectors to a file, `cases` yields them in Python, and `schema` describes their JSON format. `verify`
checks a file of vectors. `trace` returns the intermediate values of an operation, and `diff` finds the first wrong one
in an implementation's dump.
"""

from frodolab.vectors.case import Case
from frodolab.vectors.differences import Comparison, diff
from frodolab.vectors.formats.json_format import schema
from frodolab.vectors.generation import generate
from frodolab.vectors.suites import cases
from frodolab.vectors.tracing import trace
from frodolab.vectors.verification import Mismatch, Verification, verify

__all__ = ["Case", "Comparison", "Mismatch", "Verification", "cases", "diff", "generate", "schema", "trace", "verify"]
