"""Measurements as data: cells, samples, run folders, statistics and plots. Nothing here loads numba."""

__all__: list[str] = []
