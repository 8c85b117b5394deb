"""Tables as Markdown, LaTeX, HTML and CSV. Whatever a cell holds stays text."""

import csv
import io
import re
from typing import Any

import pandas as pd

from frodolab.errors import choice
from frodolab.results.samples import defused

FORMATS = ("markdown", "latex", "html", "csv")
_LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
_LATEX |= {"<": r"\textless{}", ">": r"\textgreater{}", "[": "{[}", "]": "{]}", "*": "{*}", "µ": r"$\mu$", "÷": "/"}
_LATEX |= {special: "\\" + special for special in "&%$#_{}"}


def export_table(frame: pd.DataFrame, format: str = "markdown") -> str:
    """A frame, such as `results.summary()`, as "markdown", "latex" (a plain tabular), "html" or "csv"."""

    def text(value: Any) -> str:
        return "" if pd.isna(value) else f"{value:.4g}" if isinstance(value, float) else " ".join(str(value).split())

    kind = choice("table format", format, FORMATS)
    rows = [[text(value) for value in row] for row in [list(frame.columns), *frame.to_numpy(object).tolist()]]
    if kind == "html":
        return pd.DataFrame(rows[1:], columns=rows[0]).to_html(index=False) + "\n"
    if kind == "csv":
        out = io.StringIO()
        csv.writer(out, lineterminator="\n").writerows([map(defused, row) for row in rows])
        return out.getvalue()
    if kind == "markdown":
        head, *body = (
            "| " + " | ".join(re.sub(r"([\\`*_<>|&$~]|\](?=\())", r"\\\1", cell) for cell in row) + " |" for row in rows
        )
        return "\n".join([head, "|" + "---|" * len(frame.columns), *body]) + "\n"
    head, *body = (" & ".join(cell.translate(str.maketrans(_LATEX)) for cell in row) + r" \\" for row in rows)
    return "\n".join(
        [rf"\begin{{tabular}}{{{'l' * len(frame.columns)}}}", head, r"\hline", *body, r"\end{tabular}", ""]
    )
