"""This package tests a strategy on adversarial products, and finds the smallest on which it fails."""

__all__: list[str] = []
