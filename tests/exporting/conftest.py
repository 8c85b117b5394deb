import shutil
from pathlib import Path

import pytest
from exported import make
from helpers import cli


@pytest.fixture(scope="session")
def library(tmp_path_factory):
    """An export of FrodoKEM-640-AES for this CPU, after a plain `make`."""
    folder = tmp_path_factory.mktemp("export") / "my library"
    assert "make -C" in cli("export", "FrodoKEM-640-AES", "--out", folder).output
    make(folder)
    return folder


@pytest.fixture
def copy(library, tmp_path):
    return Path(shutil.copytree(library, tmp_path / "copy"))
