"""This package tries a strategy on hostile products, and finds the smallest on which it fails."""

__all__: list[str] = []
