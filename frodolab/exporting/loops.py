"""This module rerolls loops: it finds them in a straight list of steps, as they were unrolled when it was written.

A loop is a run of statements that recurs, with each of its numbers growing by the same amount in every iteration. The
code calls an iteration a turn.
"""

import operator
from collections.abc import Hashable, Sequence
from typing import NamedTuple

_LONGEST_BODY = 96
_LEAST_BODY_OF_A_PAIR = 4  # otherwise any two similar statements would make a loop of two iterations


class Statement(NamedTuple):
    """A Statement is a call or a loop, split into its numbers and the form that remains without them."""

    form: Hashable  # all but the numbers; that of a loop is a `Loop`
    numbers: tuple[int, ...]  # for a loop, those of its whole body in the first iteration


class Part(NamedTuple):
    """A Part is one statement of a loop's body, without the values of its numbers."""

    form: Hashable
    length: int  # how many numbers it has


class Loop(NamedTuple):
    """A Loop is the form of a statement that repeats its body `turns` times."""

    turns: int
    body: tuple[Part, ...]
    growth: tuple[int, ...]  # the increment of each number from one iteration to the next


def rolled(statements: Sequence[Statement]) -> list[Statement]:
    """Return the statements with their repetitions rolled up into loops.

    Short bodies are tried first, so inner loops are found before the loops around them.
    """
    result = list(statements)
    for least_turns, shortest in ((3, 1), (2, _LEAST_BODY_OF_A_PAIR)):
        length, forms = shortest, _numbered_forms(result)
        while length <= min(_LONGEST_BODY, len(result) // least_turns):
            shorter = _with_loops(result, forms, length, least_turns)
            if len(shorter) < len(result):
                result, length, forms = shorter, shortest, _numbered_forms(shorter)
            else:
                length += 1
    return result


def _numbered_forms(statements: Sequence[Statement]) -> list[int]:
    """Return an integer for the form of each statement, since integers are much faster to compare."""
    known: dict[Hashable, int] = {}
    return [known.setdefault(statement.form, len(known)) for statement in statements]


def _with_loops(statements: list[Statement], forms: list[int], length: int, least_turns: int) -> list[Statement]:
    result, start = [], 0
    while start < len(statements):
        loop = _loop_at(statements, forms, start, length)
        if loop and loop.turns >= least_turns:
            result.append(Statement(loop, _numbers(statements[start : start + length])))
            start += loop.turns * length
        else:
            result.append(statements[start])
            start += 1
    return result


def _loop_at(statements: list[Statement], forms: list[int], start: int, length: int) -> Loop | None:
    def turn(number: int) -> slice:
        return slice(start + number * length, start + (number + 1) * length)

    def growth(number: int) -> tuple[int, ...]:
        return tuple(map(operator.sub, _numbers(statements[turn(number)]), _numbers(statements[turn(number - 1)])))

    if forms[turn(1)] != forms[turn(0)]:
        return None
    turns, first_growth = 2, growth(1)
    while forms[turn(turns)] == forms[turn(0)] and growth(turns) == first_growth:
        turns += 1
    return Loop(turns, tuple(Part(each.form, len(each.numbers)) for each in statements[turn(0)]), first_growth)


def _numbers(statements: Sequence[Statement]) -> tuple[int, ...]:
    return tuple(number for statement in statements for number in statement.numbers)
