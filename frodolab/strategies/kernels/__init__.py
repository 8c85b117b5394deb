"""This package has the kernels that several strategies share, or that are too long for a strategy's own file."""

__all__: list[str] = []
