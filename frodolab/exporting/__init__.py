"""Programs as a C library. `library/` has the files that are the same in every export."""

__all__: list[str] = []
