"""The comparison with the paper, on invented samples whose verdicts are known."""

import re

import numpy as np
import pytest

import frodolab
from frodolab.paper import experiments, published
from frodolab.results import samples


def invented(seconds, noise=0.002):
    rng = np.random.default_rng(3)
    rows = [
        cell._asdict()
        | who._asdict()
        | {"round": r, "calls": 1, "nanoseconds": int(1e9 * seconds(cell, who) * np.exp(rng.normal(0, noise)))}
        for cell in experiments._pass("avx2", best=False, quick=False)
        for who in cell.contenders
        for r in range(9)
    ]
    return frodolab.Reproduction(samples.to_frame(rows), {"machine": {"cpu": "<b>CPU</b> $x$"}})


def like_the_paper(cell, who):
    if cell.experiment == "table2":
        return published.kilocycles(cell.n, who.operation, cell.source, who.strategy)
    # Strassen's ratio falls as 1 / batch to 0.92, and passes 1 just below the published size.
    strassen = 0.92 + 0.08 * (published.CROSSOVER_ROWS[cell.n] / 8 - 0.5) / cell.batch
    return cell.batch * {"rwcf": 1, "strassen": strassen, "transpose": 1.2}.get(who.strategy, 1.5 * max(1, strassen))


@pytest.fixture(scope="module")
def agreeing():
    return invented(like_the_paper)


def test_the_papers_own_figures_confirm_every_claim(agreeing):
    claims = agreeing.claims()
    assert claims["claim"].nunique() >= 20
    assert set(claims["verdict"]) == {"confirmed"}


def test_the_opposite_figures_confirm_only_the_claim_of_equality():
    claims = invented(lambda cell, who: 1 / like_the_paper(cell, who)).claims()
    assert set(claims[~claims["claim"].str.contains("about as long")]["verdict"]) == {"not confirmed"}


def test_noise_alone_is_called_noise():
    claims = invented(lambda cell, who: 1, noise=0.5).claims()
    assert (claims["verdict"] == "within noise").mean() > 0.8


def test_table_2_keeps_measured_and_published_apart(agreeing):
    row = (
        agreeing.table2().query("n == 976 and operation == 'sa' and source == 'stored' and strategy == 'rwcf'").iloc[0]
    )
    assert row["published_kilocycles"] == 493
    assert row["ratio"] == pytest.approx(0.53, abs=0.01)
    assert row["microseconds"] == pytest.approx(493e6, rel=0.01)


def test_open_questions_are_answered(agreeing):
    answers = agreeing.answers().query("n == 1344").set_index("experiment")["answer"]
    assert answers["levels"].startswith("Level 1 pays: batch 5 to 8 (40 to 64 rows). At batch 128 the best depth is 1")
    assert answers["panel"].str.startswith("Yes").all()


def test_the_report_is_self_contained_and_escapes_text(agreeing, tmp_path):
    part = agreeing.select(experiment=["table2", "figure2"], source="aes", n=640)
    written = frodolab.Reproduction(part.frame, part.record)._publish(tmp_path)
    assert {path.name for path in written} == {"report.html"} | {
        f"{stem}.{kind}" for stem in ("table2-avx2", "figure2-avx2-aes") for kind in ("png", "svg")
    }
    report = (tmp_path / "report.html").read_text()
    assert [source[:5] for source in re.findall(r'(?:src|href)="([^"]*)', report)] == ["data:"] * 2
    assert "&lt;b&gt;CPU&lt;/b&gt; $x$" in report
    assert "<b>CPU" not in report
