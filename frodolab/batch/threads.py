"""This module shares the parts of a batch among threads."""

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from frodolab.errors import integer
from frodolab.program.view import spans

Result = TypeVar("Result")

_MOST_THREADS = 16  # each has a workspace and buffers of its own


def usable(threads: int) -> int:
    """Return how many of the threads that a user asks for are used. Raise InputError unless that is at least one."""
    return min(integer("threads", threads, 1), _MOST_THREADS)


def on_threads(work: Callable[[slice], Result], parts: list[slice], threads: int) -> list[Result]:
    """Return the result of `work` for each part, in order. No thread outlives the call."""
    threads = min(usable(threads), len(parts))
    if threads < 2:
        return list(map(work, parts))
    size = -(-len(parts) // (4 * threads))  # a task for each part would cost time and memory
    shares = [parts[share] for share in spans(len(parts), size)]
    given_up = threading.Event()

    def work_through(share: list[slice]) -> list[Result]:
        return [work(part) for part in share if not given_up.is_set()]

    # Threads that outlived the call would be missing in a forked child.
    with ThreadPoolExecutor(threads, "frodolab") as pool:
        try:
            return [done for share in pool.map(work_through, shares) for done in share]
        finally:
            given_up.set()  # after Ctrl-C or an error, each thread only finishes the part that it has begun
