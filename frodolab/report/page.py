"""The parts of a report: one HTML file with its figures inside. All text is escaped here."""

import base64
import html
import string
from collections.abc import Iterable
from importlib import resources

import pandas as pd


def tag(name: str, text: object, style: str = "") -> str:
    attribute = f' class="{style}"' if style else ""
    return f"<{name}{attribute}>{html.escape(str(text))}</{name}>"


def table(frame: pd.DataFrame, verdicts: Iterable[str] = ()) -> str:
    """Published columns are shaded, and a cell that starts with one of the `verdicts` has its colour."""

    def cell(name: str, column: str, value: object) -> str:
        verdict = next((v for v in verdicts if str(value).startswith(v) and name == "td"), "")
        return tag(name, value, verdict.replace(" ", "-") or ("published" if "published" in column else ""))

    head = "".join(cell("th", column, column) for column in frame.columns)
    rows = (
        "".join(cell("td", str(column), value) for column, value in row.items()) for row in frame.to_dict("records")
    )
    body = "".join(f"<tr>{row}</tr>\n" for row in rows)
    return f'<div class="scroll"><table><thead><tr>{head}</tr></thead><tbody>\n{body}</tbody></table></div>'


def image(name: str, svg: bytes) -> str:
    return f'<img alt="{html.escape(name)}" src="data:image/svg+xml;base64,{base64.b64encode(svg).decode()}">'


def page(title: str, body: str) -> str:
    template = resources.files(__package__).joinpath("page.html").read_text(encoding="utf-8")
    return string.Template(template).substitute(title=html.escape(title), body=body)
