from helpers import cli

import frodolab
from frodolab.bench.operations import STAGES

QUICK = ["--rounds", "6", "--batch", "3"]


def test_without_a_peer_it_shows_where_the_time_goes():
    frame = frodolab.benchmark("FrodoKEM-640-SHAKE", batch=9, threads=2, rounds=6)
    assert list(zip(frame["batch"], frame["threads"], strict=True)) == [(1, 1)] + [(1, 1), (9, 1), (9, 2)] * 2
    shares = frame[frame["threads"] == 1][list(STAGES)]
    assert (shares[["generate A", "multiply", "hash", "sample", "pack"]] > 0).all(axis=None)
    assert "hash" in cli("bench", "--params", "frodokem-640-aes", "--prepared", *QUICK).stdout
