"""The one cache of linked programs."""

import functools
from collections.abc import Callable, Hashable

from frodolab.program.linker import Executable, link
from frodolab.program.steps import Program


@functools.lru_cache(maxsize=512, typed=True)  # strategies without options differ only in their types
def executable(write: Callable[..., Program], *request: Hashable) -> Executable:
    """The program `write(*request)`, linked. It is written only the first time."""
    return link(write(*request))


def forget() -> None:
    """The same request would now get another program, as it does after tuning."""
    executable.cache_clear()
