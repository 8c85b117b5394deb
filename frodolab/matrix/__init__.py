"""This package provides the sources of the matrix A: memory, AES, SHAKE, cSHAKE and xoshiro128**."""

__all__: list[str] = []
