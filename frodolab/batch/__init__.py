"""This package is the fast KEM. Each operation is one compiled program, and a single operation is a batch of one."""

__all__: list[str] = []
