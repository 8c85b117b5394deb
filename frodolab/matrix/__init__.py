"""Where the matrix A comes from: memory, AES, SHAKE or xoshiro128**."""

__all__: list[str] = []
