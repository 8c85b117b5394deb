"""This package compiles kernels for one instruction set, caches their machine code, and loads it."""

__all__: list[str] = []
