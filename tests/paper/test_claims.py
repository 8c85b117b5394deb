"""The comparison with the paper, on made-up samples whose verdicts are known."""

import pytest
from like_the_paper import like_the_paper, reproduction

from frodolab.paper import verdicts
from frodolab.results.statistics import Estimate


@pytest.fixture(scope="module")
def agreeing():
    return reproduction()


def verdicts_on(words, microseconds, experiment="figure2"):
    claims = reproduction(microseconds, [experiment]).claims()
    return set(claims[claims["claim"].str.contains(words)]["verdict"])


def test_the_papers_own_figures_confirm_every_claim(agreeing):
    claims = agreeing.claims()
    assert list(claims) == ["isa", "experiment", "source", "n", "claim", "published", "measured", "verdict"]
    assert claims["claim"].nunique() >= 20
    assert not claims.duplicated(["claim", "n", "source"]).any()
    assert not claims["claim"].str.contains("5 to 11|19 to 35").any()
    assert set(claims["verdict"]) == {"confirmed"}


def test_the_opposite_figures_confirm_only_the_claim_of_equality():
    claims = reproduction(lambda cell, who: 1e6 / like_the_paper(cell, who)).claims()
    assert set(claims[~claims["claim"].str.contains("about as long")]["verdict"]) == {"not confirmed"}


def test_noise_alone_is_called_noise():
    claims = reproduction(lambda cell, who: 100, noise=0.5).claims()
    assert (claims["verdict"] == "within noise").mean() > 0.8


def test_a_loss_that_shrinks_is_no_gain_that_grows():
    def always_slower(cell, who):
        return 100 * cell.batch * (1.3 - 0.1 * cell.batch / 128 if who.strategy == "strassen" else 1)

    assert verdicts_on("gain grows|overtakes", always_slower) == {"not confirmed"}


def test_a_crossover_one_batch_off_is_about_the_published_one():
    def one_later(cell, who):
        crossing = {640: 15.5, 976: 19.5, 1344: 8.5}[cell.n]
        return 100 * cell.batch * (0.9 + 0.1 * crossing / cell.batch if who.strategy == "strassen" else 1)

    assert verdicts_on("overtakes", one_later) == {"confirmed"}


@pytest.mark.parametrize(
    ("gain", "expected"), [(9, "not confirmed"), (15, "confirmed"), (22.5, "within noise"), (29, "not confirmed")]
)
def test_the_tolerance_applies_to_the_gain(gain, expected):
    ratio = 1 - gain / 100
    assert verdicts.verdict(Estimate(ratio, ratio - 0.01, ratio + 0.01), verdicts.about_this_gain(0.83)) == expected


@pytest.mark.parametrize(
    ("measured", "expected"),
    [
        ((0.95, 0.93, 0.98), "confirmed"),
        ((0.95, 0.89, 1.01), "within noise"),
        ((0.995, 0.994, 0.996), "within noise"),
        ((1.05, 1.02, 1.08), "not confirmed"),
    ],
)
def test_a_direction(measured, expected):
    assert verdicts.verdict(Estimate(*measured), verdicts.FASTER) == expected


def test_table_2_keeps_measured_and_published_apart():
    table = reproduction(lambda cell, who: 2 * like_the_paper(cell, who), ["table2"]).table2()
    row = table.query("n == 976 and operation == 'sa' and source == 'stored' and strategy == 'rwcf'").iloc[0]
    assert row["published_kilocycles"] == 493
    assert row["ratio"] == pytest.approx(0.53, abs=0.01)
    assert (row["microseconds"], row["kilocycles"]) == pytest.approx((986, 986), rel=0.01)


def test_open_questions_are_answered(agreeing):
    answers = agreeing.answers().query("n == 1344").set_index("experiment")["answer"]
    assert answers["levels"].startswith("Level 1 pays: batch 8 (64 rows). At batch 128 the best depth is 1")
    assert answers["panel"].str.startswith("Yes").all()


def test_a_second_level_that_pays_where_the_first_does_not_gives_one_answer():
    def second_level(cell, who):
        ratios = {"rwcf": 1, "strassen": 1.02, "strassen(levels=2)": 0.92 + 1.2 / cell.batch}
        return 100 * cell.batch * ratios.get(who.strategy, 1.2)

    for answer in reproduction(second_level, ["levels"]).answers()["answer"]:
        assert answer.startswith("Level 2 pays: batch 1")
        assert "the best depth is 2, at 0.93" in answer
