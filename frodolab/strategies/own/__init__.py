"""Users' own strategies."""

__all__: list[str] = []
