"""The ways to multiply: the interface, the registry, and one file for each strategy."""

__all__: list[str] = []
