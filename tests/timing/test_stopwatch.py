import contextlib
import time

import pytest

from frodolab.timing.stopwatch import Stopwatch

TASK_CLOCK = 1, 1  # an event that Linux counts without hardware: the thread's nanoseconds


def test_a_call_that_sleeps_takes_wall_time():
    with contextlib.closing(Stopwatch()) as stopwatch:
        assert stopwatch.time(lambda: time.sleep(0.005), 2).nanoseconds >= 10_000_000


def test_a_counter_is_read_around_the_calls():
    with contextlib.closing(Stopwatch(TASK_CLOCK)) as stopwatch:
        if stopwatch._counter is None:
            pytest.skip("this system allows no counters")
        readings = [stopwatch.time(lambda: sum(range(100_000)), 5) for _ in range(9)]
    assert sorted(each.cycles / each.nanoseconds for each in readings)[4] == pytest.approx(1, abs=0.3)
