import json

import numpy as np
import pytest

import frodolab
from frodolab.strategies.auto import tuned_winners
from frodolab.strategies.winograd import Winograd

S, A = np.ones((8, 64), np.uint16), np.ones((64, 64), np.uint16)
ENTRY = {"isa": "portable", "operation": "sa", "source": "stored", "n": 64, "rows": 8, "strategy": "winograd"}
WINNER = tuned_winners.Winner("portable", "as", "aes", 999, 8, "rwcf")


def version_1(cpus, **changes):
    """What format version 1 stores. It must be used by every later release."""
    return json.dumps({"format": "frodolab-tuning", "version": 1, "cpus": cpus} | changes)


def chosen(s=S, a=A):
    return str(frodolab.plan(s, a, isa="portable").strategy)


def test_auto_uses_a_winner_for_problems_near_it(tuning_file):
    tuning_file.write_text(version_1({tuned_winners.this_cpu(): [ENTRY]}), "utf-16")
    assert chosen() == chosen(np.ones((12, 70), int), np.ones((70, 70), int)) == "winograd"
    assert chosen(np.ones((80, 64), int)) == "tiled"


def test_a_winner_that_refuses_the_problem_is_passed_over(tuning_file):
    tuning_file.write_text(version_1({tuned_winners.this_cpu(): [ENTRY | {"source": "shake", "strategy": "columns"}]}))
    assert chosen(a=frodolab.PublicMatrix("FrodoKEM-640-SHAKE", bytes(16), n=64)) == "rwcf"


@pytest.mark.parametrize("content", ["{", "[]", version_1({}, version=2), version_1({"another": 7})], ids=range(4))
def test_a_damaged_file_is_ignored_with_a_warning_and_not_lost(tuning_file, content):
    tuning_file.write_text(content)
    with pytest.warns(UserWarning, match="It is ignored"):
        assert chosen() == "rwcf"
    with pytest.warns(UserWarning, match="It is kept as"):
        tuned_winners.store(WINNER)
    assert tuning_file.with_suffix(".json.old1").read_text() == content


def test_another_cpus_winners_are_not_used_and_not_lost(tuning_file):
    tuning_file.write_text(version_1({"another": [ENTRY]}))
    with pytest.warns(UserWarning, match="another CPU"):
        assert chosen() == "rwcf"
    tuned_winners.store(WINNER)
    assert json.loads(tuning_file.read_text())["cpus"]["another"] == [ENTRY]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "odd",
    [
        *(ENTRY | {"strategy": spec} for spec in ("later", "rwcf(later=1)", "auto", "k.py:f", 'scheme(file="x")', 7)),
        ENTRY | {"later": True},
        ENTRY | {"rows": 0},
        None,
    ],
    ids=str,
)
def test_an_entry_that_cannot_be_used_is_skipped_and_kept(tuning_file, odd):
    good = ENTRY | {"rows": 12}
    tuning_file.write_text(version_1({tuned_winners.this_cpu(): [good], "another": [odd]}))
    assert chosen() == "winograd"
    tuning_file.write_text(version_1({tuned_winners.this_cpu(): [odd, good]}))
    tuned_winners.forget()
    with pytest.warns(UserWarning, match="an entry that cannot be used"):
        assert chosen() == "winograd"
    tuned_winners.store(WINNER)
    assert odd in json.loads(tuning_file.read_text())["cpus"][tuned_winners.this_cpu()]


def test_a_kem_that_is_in_use_follows_a_new_tuning(tuning_file, monkeypatch):
    written, kernel = [], Winograd.kernel
    monkeypatch.setattr(Winograd, "kernel", lambda *arguments: written.append(1) or kernel(*arguments))
    kem = frodolab.KEM("FrodoKEM-640-AES")
    before = kem.keygen(bytes(64))
    tuned_winners.store(tuned_winners.Winner(frodolab.plan(S, A).isa, "as", "aes", 640, 8, "winograd"))
    assert not written
    assert kem.keygen(bytes(64)) == before
    assert written
