"""Test vectors for implementers: generate and verify them, trace an operation, and find the first wrong value."""

from frodolab.vectors.case import Case
from frodolab.vectors.differences import Comparison, diff
from frodolab.vectors.formats.json_format import schema
from frodolab.vectors.generation import generate
from frodolab.vectors.suites import cases
from frodolab.vectors.tracing import trace
from frodolab.vectors.verification import Mismatch, Verification, verify

__all__ = ["Case", "Comparison", "Mismatch", "Verification", "cases", "diff", "generate", "schema", "trace", "verify"]
