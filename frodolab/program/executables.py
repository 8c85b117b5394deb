"""This module holds the process's single cache of linked programs."""

import functools
from collections.abc import Callable, Hashable

from frodolab.program.linker import Executable, assemble, link
from frodolab.program.steps import Program


class _UnderReview(Executable):
    """An _UnderReview is an executable that calls `review` before each run, since autotuning may still replace it."""

    def __init__(self, program: Program, review: Callable[[], None]) -> None:
        super().__init__(assemble(program))
        self._review = review

    def run(self, **addresses: int) -> None:
        self._review()
        super().run(**addresses)


@functools.lru_cache(maxsize=512, typed=True)  # strategies without options differ only in their types
def executable(write: Callable[..., Program], *request: Hashable) -> Executable:
    """Return the linked program that `write(*request)` writes. The result is cached, so it is written only once."""
    program = write(*request)
    return _UnderReview(program, program.review) if program.review else link(program)


def forget() -> None:
    """Empty the cache. Call this when the same request would now give another program, as after autotuning."""
    executable.cache_clear()
