"""This module hashes the code that drives and evaluates a simulation, for use in cache keys."""

import hashlib
from pathlib import Path

_FOLDER = Path(__file__).parents[1]


def sources_digest() -> str:
    """Return a hash of the test drivers and the Python beside them, so that cached cycle counts follow any edit."""
    files = sorted(path for path in _FOLDER.rglob("*") if path.suffix in (".cc", ".py"))
    return hashlib.sha256(repr([(path.name, path.read_bytes()) for path in files]).encode()).hexdigest()
