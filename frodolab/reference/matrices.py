"""This module does arithmetic on matrices over the integers modulo q. A matrix is a list of rows."""

from collections.abc import Sequence
from operator import mul

Matrix = list[list[int]]


def reshape(entries: Sequence[int], columns: int) -> Matrix:
    """Return a matrix with this many columns, filled row by row from `entries`."""
    return [list(entries[i : i + columns]) for i in range(0, len(entries), columns)]


def flatten(X: Matrix) -> list[int]:
    return [x for row in X for x in row]


def transpose(X: Matrix) -> Matrix:
    return [list(column) for column in zip(*X, strict=True)]


def multiply(X: Matrix, Y: Matrix, q: int) -> Matrix:
    columns = transpose(Y)
    return [[sum(map(mul, row, column)) % q for column in columns] for row in X]


def add(X: Matrix, Y: Matrix, q: int) -> Matrix:
    return [[(x + y) % q for x, y in zip(*rows, strict=True)] for rows in zip(X, Y, strict=True)]


def subtract(X: Matrix, Y: Matrix, q: int) -> Matrix:
    return [[(x - y) % q for x, y in zip(*rows, strict=True)] for rows in zip(X, Y, strict=True)]
