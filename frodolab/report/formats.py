"""This module lists the file formats of figures and names a report's files, without loading matplotlib."""

import re

REPORT = "report.html"
FOR_THE_SCREEN, FOR_A_PAPER = ("png", "svg"), ("png", "svg", "pdf")


def figure_file(stem: str, suffix: str) -> str:
    """Return the name of a figure's file. The stem may come from a user's samples, so path characters are replaced."""
    return re.sub(r"[^\w-]", "_", stem) + f".{suffix}"
