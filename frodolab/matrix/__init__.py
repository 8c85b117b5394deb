"""Where the matrix A comes from: memory, AES or SHAKE."""

__all__: list[str] = []
