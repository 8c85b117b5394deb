"""This package times other people's libraries beside ours: whole KEMs, and single products."""

__all__: list[str] = []
