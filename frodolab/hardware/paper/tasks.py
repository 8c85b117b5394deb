"""The reproduction's long jobs, side by side. The cache keeps each result, so a stopped run loses little."""

import os
import sys
from collections.abc import Callable, Hashable, Mapping
from concurrent.futures import ThreadPoolExecutor, as_completed
from typing import Any, NamedTuple

from frodolab.errors import InputError

CYCLES, FREQUENCY, ASIC = "Cycles", "Clock frequency", "ASIC area"  # what a report may lack
_MOST_WORKERS = 4  # each can take a gigabyte


class Task(NamedTuple):
    title: str
    work: Callable[[], Any]
    optional: str = ""  # what the report lacks if this cannot be done


class Gaps:
    """What could not be measured. Each reason is said once."""

    def __init__(self) -> None:
        self.reasons: dict[str, str] = {}

    def note(self, what: str, reason: object) -> None:
        if what not in self.reasons:
            self.reasons[what] = str(reason)
            print(f"{what} will be missing from the report. {reason}", file=sys.stderr)


def run_all(tasks: Mapping[Hashable, Task], gaps: Gaps, progress: bool) -> dict[Hashable, Any]:
    """The work is in other processes, and no result depends on how long it takes."""
    pool, results = ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_WORKERS)), {}
    try:
        started = {pool.submit(task.work): key for key, task in tasks.items()}
        if progress:
            print(f"0/{len(tasks)}. If you stop it, the next run goes on from what has finished.", file=sys.stderr)
        for count, done in enumerate(as_completed(started), 1):
            task = tasks[started[done]]
            try:
                results[started[done]] = done.result()
            except InputError as error:
                if not task.optional:
                    raise
                gaps.note(task.optional, error)
            else:
                if progress:
                    print(f"{count}/{len(tasks)} {task.title}", file=sys.stderr)
        return results
    finally:
        pool.shutdown(cancel_futures=True)
