import numpy as np
import pytest

from frodolab.results.statistics import estimate, estimate_over


@pytest.mark.parametrize(("count", "rank"), [(6, 1), (9, 2), (15, 4), (20, 6), (100, 40), (10_000, 4902)])
def test_the_interval_uses_the_ranks_of_the_sign_test(count, rank):
    assert estimate(np.arange(count, 0, -1)) == ((count + 1) / 2, rank, count + 1 - rank)


def test_five_samples_cannot_give_95_percent():
    assert estimate([1, 2, 3, 4, 5]) == (3, 0, np.inf)


@pytest.mark.parametrize("count", [3, 5, 9, 20])
def test_intervals_cover_the_differences_between_processes(rng, count):
    """Each process has a memory layout that shifts all its rounds alike, by more than they vary."""
    processes, covered, covered_by_rounds = np.repeat(np.arange(count), 6), 0, 0
    for _ in range(400):
        values = np.exp(rng.normal(0, 0.05, count)[processes] + 0.01 * rng.standard_t(3, len(processes)))
        ours, naive = estimate_over(values, processes), estimate(values)
        covered += ours.low <= 1 <= ours.high
        covered_by_rounds += naive.low <= 1 <= naive.high
    assert covered >= 0.92 * 400
    assert covered_by_rounds < 0.8 * 400


def test_one_unlucky_process_of_nine_is_set_aside(rng):
    processes = np.repeat(np.arange(9), 3)
    speedups = np.where(processes == 4, 3.8, 2.1) * np.exp(rng.normal(0, 0.01, 27))
    assert estimate_over(speedups, processes) == pytest.approx((2.1, 2.1, 2.1), rel=0.03)
