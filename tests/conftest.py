import gc
import os
import tempfile

import numpy as np
import pytest
from hypothesis import HealthCheck, settings

from frodolab.bench.engine import timer
from frodolab.strategies.auto import tuned_winners
from frodolab.support.processes import isolated_items

pytest_plugins = ["races", "units"]

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

gc.set_threshold(100_000)  # by default, going over numba's objects again and again takes a tenth of the suite's time


def pytest_configure(config):
    """Keep the user's compile cache and tuning out of it. Workers and subprocesses inherit the folder."""
    os.environ["FRODOLAB_TUNING"] = os.path.join(os.devnull, "none")
    if "FRODOLAB_CACHE_DIR" not in os.environ:
        folder = tempfile.TemporaryDirectory(prefix="frodolab-tests-")
        config.add_cleanup(folder.cleanup)
        os.environ["FRODOLAB_CACHE_DIR"] = folder.name


@pytest.fixture
def tuning_file(tmp_path, monkeypatch):
    monkeypatch.setenv("FRODOLAB_TUNING", str(tmp_path / "tuning.json"))
    tuned_winners.forget()
    yield tmp_path / "tuning.json"
    tuned_winners.forget()


@pytest.fixture(autouse=True)
def no_races(monkeypatch):
    """They would compile every candidate for every problem that a test poses twice."""
    monkeypatch.setenv("FRODOLAB_RACING", "0")


@pytest.fixture
def rng():
    return np.random.default_rng(2021)


@pytest.fixture(autouse=True)
def forked_timers(request, monkeypatch):
    """A new interpreter for every process of every run would take most of the suite's time."""
    if "fresh_interpreters" not in request.fixturenames:
        monkeypatch.setattr(timer, "isolated_items", lambda *work, fresh: isolated_items(*work))


@pytest.fixture
def fresh_interpreters():
    """Time in new interpreters, as users do."""
