"""This package reproduces the tables of the papers on FrodoKEM for the Cortex-M4."""

__all__: list[str] = []
