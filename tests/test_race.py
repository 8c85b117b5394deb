from frodolab.race import race


def test_every_round_times_every_contender_in_varying_order():
    samples = race(dict.fromkeys("abc", lambda: None), 30, sample_ns=1000)
    orders = ["".join(sample.name for sample in samples if sample.round == index) for index in range(30)]
    assert all(sorted(order) == ["a", "b", "c"] for order in orders)
    assert len(set(orders)) > 1
