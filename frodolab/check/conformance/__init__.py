"""Tests of a whole implementation, through its adapter."""

__all__: list[str] = []
