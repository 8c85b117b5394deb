"""Tests a strategy against the reference."""

__all__: list[str] = []
