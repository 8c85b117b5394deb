"""The one cache of linked programs."""

import functools
from collections.abc import Callable, Hashable

from frodolab.program.linker import Executable, assemble, link
from frodolab.program.steps import Program


class _UnderReview(Executable):
    def __init__(self, program: Program, review: Callable[[], None]) -> None:
        super().__init__(assemble(program))
        self._review = review

    def run(self, **addresses: int) -> None:
        self._review()
        super().run(**addresses)


@functools.lru_cache(maxsize=512, typed=True)  # strategies without options differ only in their types
def executable(write: Callable[..., Program], *request: Hashable) -> Executable:
    """The program `write(*request)`, linked. It is written only the first time."""
    program = write(*request)
    return _UnderReview(program, program.review) if program.review else link(program)


def forget() -> None:
    """The same request would now get another program, as it does after tuning or a race."""
    executable.cache_clear()
