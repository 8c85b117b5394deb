"""This package holds the benchmarks: `sweep`, `tune`, `explain`, and `benchmark` for whole KEM operations."""

__all__: list[str] = []
