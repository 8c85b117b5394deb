"""Measuring: the timer, the statistics, result files, figures and the reproduction of the paper."""

__all__: list[str] = []
