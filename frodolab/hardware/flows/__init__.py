"""This package takes the RTL through synthesis, routing and standard cells."""

__all__: list[str] = []
