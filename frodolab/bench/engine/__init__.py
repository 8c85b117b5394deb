"""This package checks and times the candidates of any benchmark, in rounds that are spread over processes."""

__all__: list[str] = []
