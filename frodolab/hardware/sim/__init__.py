"""This package simulates the engine and the core, on inputs from the reference."""

__all__: list[str] = []
