"""Progress and time left, on stderr: a bar on a terminal, and an occasional line in a log."""

import datetime
import time
from collections.abc import Generator, Sequence

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

from frodolab.results.cells import Cell

_LOG_SECONDS = 10


def track(cells: Sequence[Cell]) -> Generator[Cell, None, None]:
    """Yield the cells. It draws only between them, because a drawing thread would disturb the timing."""
    console = Console(stderr=True, force_jupyter=False)
    columns = BarColumn(20), TaskProgressColumn(), TextColumn("{task.description}", markup=False)
    total, done = sum(cell.effort for cell in cells), 0
    start = logged = time.monotonic()
    with Progress(
        *columns, console=console, auto_refresh=False, transient=True, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task("", total=total)
        for cell in cells:
            now = time.monotonic()
            left = datetime.timedelta(seconds=round((now - start) * (total - done) / done)) if done else "?"
            status = f"{left} left, {cell}"
            bar.update(task, completed=done, description=status, refresh=True)
            if not console.is_terminal and now - logged >= _LOG_SECONDS:
                console.print(f"{done / total:4.0%} {status}", markup=False, highlight=False, soft_wrap=True)
                logged = now
            yield cell
            done += cell.effort
