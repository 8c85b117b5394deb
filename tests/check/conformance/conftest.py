import pytest

from frodolab.check.conformance import suites


@pytest.fixture(autouse=True)
def here_and_with_few_keys(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(suites, "_SECONDS_FOR_KEYS", 0)
