"""This package times calls: one with a stopwatch, and several in interleaved rounds."""

__all__: list[str] = []
