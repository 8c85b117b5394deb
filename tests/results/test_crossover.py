import numpy as np
import pytest

from frodolab.results.crossover import crossover
from frodolab.results.timings import UNKNOWN, Timings

BATCHES = np.array([1, 2, 3, 4, 6, 8, 11, 15, 19, 24, 32, 48, 64, 96, 128])
ROUNDS = np.arange(18)
CROSSING_AT_21 = 0.9 + 2.05 / BATCHES


def found(rng, truth, noise=0.02, layout=0.0):
    """Two rounds share a process, whose layout shifts all the batches alike."""
    shifts = rng.normal(0, layout, 9)[ROUNDS // 2]
    ratios = [ratio * np.exp(shifts + noise * rng.standard_t(3, 18)) for ratio in truth]
    timings = [Timings(values, ROUNDS, ROUNDS // 2, np.full(18, UNKNOWN), UNKNOWN) for values in ratios]
    return crossover(list(BATCHES), timings, 1e-4 * BATCHES)


@pytest.mark.parametrize("layout", [0, 0.01])
def test_the_interval_covers_the_true_size_and_is_narrow(rng, layout):
    intervals = [found(rng, CROSSING_AT_21, layout=layout) for _ in range(60)]
    assert sum(low <= 21 <= high for low, high in intervals) >= 55
    assert np.median([high / low for low, high in intervals]) < 1.5


def test_it_lies_between_the_batches_that_were_measured(rng):
    """The ratio passes 1.005 at 19.5, and 0.995 at 21.6."""
    assert found(rng, CROSSING_AT_21, noise=1e-4) == (20, 22)


def test_two_runs_whose_curves_lie_one_percent_apart_agree(rng):
    earlier, later = (found(rng, CROSSING_AT_21 + shift, noise=1e-3) for shift in (-0.005, 0.005))
    assert later.low <= earlier.high


def test_one_lucky_size_does_not_move_it(rng):
    assert found(rng, np.where(BATCHES == 6, 0.98, CROSSING_AT_21), noise=1e-4) == pytest.approx((20, 22), abs=2)


def test_equal_strategies_seldom_cross(rng):
    assert sum(found(rng, np.ones(len(BATCHES)), layout=0.01) is not None for _ in range(200)) <= 10


def test_a_lead_that_is_lost_again_is_no_crossover(rng):
    assert found(rng, [1.2] + [0.7] * 13 + [1.1]) is None
