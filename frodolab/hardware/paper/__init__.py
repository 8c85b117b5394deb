"""This package reproduces the tables of the paper on FrodoKEM in hardware."""

__all__: list[str] = []
