import numpy as np
import pytest

from frodolab.results.statistics import crossover, estimate

BATCHES = [1, 2, 4, 8, 12, 16, 24, 32, 48, 64, 96, 128]


@pytest.mark.parametrize(("count", "rank"), [(6, 1), (9, 2), (15, 4), (20, 6), (100, 40)])
def test_the_interval_uses_the_ranks_of_the_sign_test(count, rank):
    assert estimate(np.arange(count, 0, -1)) == ((count + 1) / 2, rank, count + 1 - rank)


def test_five_samples_cannot_give_95_percent():
    assert estimate([1, 2, 3, 4, 5]) == (3, 0, np.inf)


def test_many_samples_do_not_overflow():
    assert 2400 < estimate(np.arange(5000)).low < 2500


def noisy(rng, ratios, noise=0.03):
    return [ratio * np.exp(noise * rng.standard_t(3, 15)) for ratio in ratios]


def test_the_crossover_interval_covers_the_true_size(rng):
    truth = [0.9 + 2 / batch for batch in BATCHES]  # below 1 from batch 21 on
    found = [crossover(BATCHES, noisy(rng, truth)) for _ in range(60)]
    assert sum(low <= 21 <= high for low, high in found) >= 54
    assert np.median([high / low for low, high in found]) < 3


def test_equal_strategies_seldom_cross(rng):
    assert sum(crossover(BATCHES, noisy(rng, [1] * len(BATCHES))) is not None for _ in range(200)) <= 10


def test_one_lucky_size_is_not_the_crossover(rng):
    ratios = [1.3, 0.95, 1.2, 1.15, 1.1, 1.1, 1.1, 0.9, 0.9, 0.9, 0.9, 0.9]
    assert crossover(BATCHES, noisy(rng, ratios, 0.005)) == (25, 32)


def test_a_lead_that_is_lost_again_is_no_crossover(rng):
    assert crossover(BATCHES, noisy(rng, [1.2] + [0.7] * 10 + [1.1], 0.005)) is None
