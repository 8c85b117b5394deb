import csv

import pandas as pd
from helpers import cli

import frodolab
from frodolab.report import style

SMALL = {"n": 32, "batches": [1, 2], "rounds": 6, "progress": False}


def add(out, x, y):
    out += x @ y


NAME = r"=1+<b>$\x$_&|%"


def test_a_users_name_stays_text_everywhere(tmp_path):
    results = frodolab.sweep(["rwcf", frodolab.strategy(add, name=NAME)], **SMALL, out=tmp_path)
    with (tmp_path / "samples.csv").open() as file:
        assert {row["strategy"] for row in csv.DictReader(file)} == {"rwcf", f"'{NAME}"}
    assert set(frodolab.load(tmp_path).frame["strategy"]) == {"rwcf", NAME}
    for kind in ("batching", "winners", "limit", "memory"):
        assert style.render(results.select(strategy=NAME).plot(kind=kind), "svg")  # as mathematics, it would not parse
    for kind, expected in {
        "markdown": r"=1+\<b\>\$\\x\$\_\&\|%",
        "latex": r"=1+\textless{}b\textgreater{}\$\textbackslash{}x\$\_\&\textbar{}\%",
        "html": r"=1+&lt;b&gt;$\x$_&amp;|%",
        "csv": f"'{NAME}",
    }.items():
        assert expected in cli("compare", tmp_path, "--format", kind).stdout
    assert NAME in cli("compare", tmp_path).stdout


def test_a_negative_number_stays_a_number_in_csv():
    frame = pd.DataFrame({"gain": [-1.5, -2e-9], "name": ["-1+1", "-x"]})
    assert frodolab.export_table(frame, "csv") == "gain,name\n-1.5,'-1+1\n-2e-09,'-x\n"
