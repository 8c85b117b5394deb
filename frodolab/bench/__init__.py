"""Measuring: the runner, sweeps, the tuner, and whole operations beside a C library."""

__all__: list[str] = []
