"""CPU detection, vector operations, and the compiler and cache that turn routines into machine code."""

__all__: list[str] = []
