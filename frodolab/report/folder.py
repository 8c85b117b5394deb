"""The folder that a report or a run is written to."""

import os
from pathlib import Path

from frodolab.errors import InputError
from frodolab.support.files import followed

_OURS = (".csv", ".json", ".html", ".png", ".svg", ".pdf")


def claim(
    out: str | os.PathLike[str], overwrite: bool, advice: str = "Choose another folder, or pass --overwrite."
) -> Path:
    """Make sure that new results may be written here, before the work starts."""
    folder = Path(out)
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file; results need a folder.")
    followed(folder).mkdir(parents=True, exist_ok=True)
    if not overwrite and any(path.suffix in _OURS for path in folder.iterdir()):
        raise InputError(f"{folder} already holds results. {advice}")
    return folder
