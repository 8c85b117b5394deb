"""The files of a reproduction, from made-up samples."""

import re
import shutil
import subprocess

import pytest
from like_the_paper import like_the_paper, reproduction

import frodolab
from frodolab.cli.reproduce import _print
from frodolab.paper import report
from frodolab.results import file_names


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    out, part = tmp_path_factory.mktemp("report"), reproduction(only=["table2", "figure2"]).select(source="aes", n=640)
    for name, content in frodolab.Reproduction(part.frame, part.record)._drawn().items():
        (out / name).write_bytes(content)
    return out


def test_the_files(folder):
    assert {path.name for path in folder.iterdir()} == {"report.html", "table2.tex", "method.txt"} | {
        f"{stem}.{kind}" for stem in ("table2-avx2", "figure2-avx2-aes") for kind in ("png", "svg", "pdf")
    }
    assert "at least 27 rounds, in shuffled order, spread over at least 9" in (folder / "method.txt").read_text()


def test_the_names_of_the_files_are_known_from_the_plan(folder):
    views = [file_names.View(experiment, "sa", "aes", "avx2") for experiment in ("table2", "figure2")]
    assert {path.name for path in folder.iterdir()} <= file_names.drawn_from("reproduce", views)


def test_the_report_is_self_contained_and_escapes_text(folder):
    page = (folder / "report.html").read_text()
    assert [source[:5] for source in re.findall(r'(?:src|href)="([^"]*)', page)] == ["data:"] * 2
    assert "&lt;b&gt;CPU&lt;/b&gt; $x$" in page
    assert "<b>CPU" not in page


def test_a_pdf_is_a_column_wide_and_embeds_its_fonts(folder):
    for path in folder.glob("*.pdf"):
        content = path.read_bytes()
        assert b"/FontFile2" in content
        assert b"/Type3" not in content
        assert 230 < float(re.search(rb"/MediaBox \[ 0 0 ([\d.]+)", content)[1]) < 250  # points


def test_the_table_has_the_papers_layout(folder):
    lines = (folder / "table2.tex").read_text().splitlines()
    assert r"Function & x64 & Strassen & RWCF \\" in lines
    [decaps] = (line for line in lines if line.startswith(r"\texttt{crypto\_kem\_dec}"))
    assert re.findall(r"\((.*?)\)", decaps) == ["0.91", "0.83"]


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_the_table_compiles_alone_and_within_a_paper(folder, tmp_path):
    shutil.copy(folder / "table2.tex", tmp_path)
    paper = r"\documentclass{article}\usepackage{booktabs}\begin{document}\input{table2}Text.\end{document}"
    (tmp_path / "paper.tex").write_text(paper)
    for name in ("table2", "paper"):
        subprocess.run(["pdflatex", "-halt-on-error", name], cwd=tmp_path, check=True, stdin=subprocess.DEVNULL)
        assert "Overfull" not in (tmp_path / f"{name}.log").read_text()


def test_the_answer_comes_first_and_fits_a_terminal(capsys):
    results = reproduction()
    first, control, fastest, *_ = report.sections(results, [])
    assert first.text == (
        "Yes, in batches: Strassen overtakes RWCF at every n. The crossover lies at a batch of 8 to 21, and Strassen "
        "saves 5 to 10% of the time at batch 128. For one operation it takes 1.7 to 2.4 times as long."
    )
    for ours, theirs in first.table[["crossover\nmeasured", "crossover\npublished"]].to_numpy():
        batches = list(map(int, re.findall(r"\d+", ours)))
        assert batches[0] <= int(theirs.removeprefix("batch ")) <= batches[-1]
    assert "all eight products, takes 1.03 of RWCF's time" in control.text
    assert re.fullmatch(r"1–\d+: rwcf\n\d+–128: strassen, 1\.\d\d×", fastest.table["A stored"][0])
    _print(results)
    assert 20 < len(capsys.readouterr().out.splitlines()) < 40


@pytest.mark.parametrize(("ratio", "opening"), [(1.1, "No: at batch 128, Strassen takes 1.10"), (1, "Not clearly")])
def test_an_answer_that_is_not_yes(ratio, opening):
    results = reproduction(lambda cell, who: cell.batch * (ratio if who.strategy == "strassen" else 1), ["figure2"])
    assert report.opening(results)[0].text.startswith(opening)


def test_a_case_within_noise_does_not_read_as_a_loss():
    def tie_at_976(cell, who):
        return like_the_paper(cell, who._replace(strategy="rwcf") if cell.n == 976 else who)

    assert report.opening(reproduction(tie_at_976, ["figure2"]))[0].text.startswith(
        "Partly: Strassen overtakes RWCF in 4 of these 6 cases, and in 2 the difference is within noise."
    )


def test_a_core_that_multiplies_faster_than_the_papers_is_pointed_out():
    faster = reproduction(lambda cell, who: like_the_paper(cell, who) * 0.6, ["table2", "figure2"])
    assert "RWCF takes 4.7 cycles here for eight vector multiplications, and 7.9" in report.opening(faster)[1].text
    assert "cycles" not in report.opening(reproduction(only=["table2", "figure2"]))[1].text


def test_every_ratio_of_table_2_is_the_quotient_of_its_times():
    table = reproduction(only=["table2"], noise=0.3).table2()
    for _, row in table.groupby(["n", "operation", "source"]):
        for column in ("microseconds", "kilocycles"):
            assert list(row[column] / row[column].iloc[0]) == pytest.approx(list(row["ratio"]))


def test_the_details_say_what_does_not_hold_and_why():
    def slow_at_976(cell, who):
        return like_the_paper(cell, who) * (1.1 if (cell.n, who.strategy) == (976, "strassen") else 1)

    frame = reproduction(slow_at_976, ["figure2"]).select(source="stored").frame
    shares = {"strassen": {"multiplying": 0.8, "adding": 0.2}, "rwcf": {"multiplying": 1}}
    profiles = {f"{name}, avx2, stored, n = 976, batch 128": each for name, each in shares.items()}
    text = " ".join(each.text for each in report.sections(frodolab.Reproduction(frame, {"profiles": profiles}), []))
    assert text.startswith("Partly: Strassen overtakes RWCF in 2 of these 3 cases.")
    assert "It does not hold here that at batch 128 Strassen is faster than RWCF (stored at n = 976)" in text
    assert "Strassen spends 80% multiplying, 20% adding and copying blocks" in text
