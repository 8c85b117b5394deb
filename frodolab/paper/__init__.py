"""The reproduction of "The Matrix Reloaded": what it published, what we measure, and how the two compare."""

__all__: list[str] = []
