import pytest
from made_up import cells, made_up
from matplotlib.text import Text

import frodolab
from frodolab.report import fonts
from frodolab.results import plots

SWEEP = {"strategies": ["rwcf", "strassen"], "n": 32, "batches": [1, 2, 3], "rounds": 6, "progress": False}


def results_of(strategies, batches=(1, 2, 4), sizes=(640,)):
    return made_up(cells(strategies, batches, sizes, 6), lambda cell, *_: 0.9e-3 * cell.batch**0.2 * cell.n / 640)


def test_a_figure_has_time_and_ratio_for_each_size_and_source():
    figure = frodolab.sweep(**SWEEP | {"n": [16, 32]}, source=["aes", "shake"], operation="as").plot()
    titles = [axes.get_title("left") for axes in figure.axes if "time (ms)" in axes.get_ylabel()]
    assert [title.partition(":")[0] for title in titles] == ["n = 16", "n = 32"] * 2
    assert len(figure.axes) == 8
    assert figure._repr_png_().startswith(b"\x89PNG")


def test_many_sizes_at_one_batch_are_drawn_over_n():
    time, _ratio = results_of(["rwcf", "tiled"], [1], range(32, 129)).plot().axes
    assert time.get_xlabel() == "n"
    assert list(time.lines[0].get_xdata()) == list(range(32, 129))


def test_every_axis_has_a_scale():
    for axes in results_of(["rwcf", "tiled"]).plot().axes:
        for axis in (axes.xaxis, axes.yaxis):
            low, high = axis.get_view_interval()
            assert sum(low <= tick <= high for tick in axis.get_majorticklocs()) >= 3


def test_a_strategy_keeps_its_colour_whoever_the_baseline_is():
    def colours(strategies, baseline):
        lines = results_of(strategies).plot(baseline).axes[0].lines
        return dict(zip(sorted(strategies), (line.get_color() for line in lines), strict=True))

    one, other = colours(["rwcf", "tiled", "x64"], "rwcf"), colours(["mine", "tiled", "x64"], "tiled")
    assert (one["tiled"], one["x64"]) == (other["tiled"], other["x64"])
    assert other["mine"] not in one.values()


@pytest.mark.parametrize("kind", ["batching", "winners"])
def test_a_long_name_stays_inside_the_figure(kind):
    figure = results_of(["rwcf", f'scheme(file="{"/a/long/path" * 12}.npz", key="2,3,4")']).plot(kind=kind)
    figure.draw_without_rendering()
    [legend] = figure.subfigs[0].legends
    box = legend.get_window_extent()
    assert 0 <= box.x0 < box.x1 <= figure.bbox.x1
    assert 0 <= box.y0 < box.y1 < min(axes.bbox.y0 for axes in figure.axes)


def test_on_the_matrix_unit_the_limit_is_that_units():
    """At 1 ms, both do 3,276.8 multiply-adds a microsecond."""
    results = made_up(cells(["amx", "tiled"], rounds=6), lambda *_: 1e-3, noise=0, columns=lambda *_: {"limit": 4096})
    frame = results.frame.assign(unit_limit=(results.frame["strategy"] == "amx") * 16384)
    figure = frodolab.Results(frame, results.record).plot(kind="limit")
    assert [line.get_ydata()[0] for line in figure.axes[0].lines] == pytest.approx([20, 80, 100])
    labels = [text.get_text().strip() for text in figure.subfigs[0].legends[0].texts]
    assert labels == ["amx, of the matrix unit's limit", "tiled"]


@pytest.mark.parametrize("slowest", [1, 1.05, 1.6, 4, 300])
@pytest.mark.parametrize("best", [0.995, 0.95, 0.5, 0.01])
def test_a_ratio_axis_has_a_tick_at_1_and_one_below(best, slowest):
    ratios = {"rwcf": 1, "good": best, "bad": slowest}
    results = made_up(cells(ratios, (1, 2), rounds=6), lambda cell, who, _: 1e-3 * ratios[who.strategy], noise=0)
    axis = results.plot().axes[1].yaxis
    (low, high), ticks = axis.get_view_interval(), axis.get_majorticklocs()
    assert low < ticks[0] < 1
    assert ticks[-1] < high
    assert low < best
    assert slowest < high
    assert 1 in ticks
    assert 3 <= len(ticks) <= 9


def test_a_gain_of_five_percent_stays_visible_beside_a_curve_that_starts_at_ten():
    def seconds(cell, who, _):
        return 1e-3 * cell.batch * (1 if who.strategy == "rwcf" else 0.9 + 9 / cell.batch**1.1)

    time, ratio = made_up(cells(["rwcf", "strassen"], (1, 16, 64, 128)), seconds).plot().axes
    assert ratio.get_ylim()[1] < 1.4
    assert time.get_title("left").startswith("n = 640: strassen overtakes at batch ")


@pytest.mark.parametrize(
    ("low", "high", "finding", "bands"), [(8, 32, "overtakes at batch 8–32", 1), (1, 128, "leads at batch 128", 0)]
)
def test_a_crossover_is_drawn_only_if_the_samples_locate_it(low, high, finding, bands):
    def seconds(cell, who, _):
        return 1e-3 * (cell.batch if who.strategy == "rwcf" else 0.9 * cell.batch + 1.6)

    results = made_up(cells(["rwcf", "strassen"], (1, 16, 64, 128)), seconds)
    crossovers = results.crossovers().assign(batch_low=low, batch_high=high)
    time, ratio = plots.batching_figure(results.summary(), crossovers, "a CPU").axes
    assert time.get_title("left") == f"n = 640: strassen {finding}"
    assert len(ratio.patches) == bands


def test_the_legend_says_what_auto_chose():
    frame = results_of(["rwcf", "auto"]).frame
    chosen = frame["batch"].map({1: "columns", 2: "mixed", 4: "mixed"}).where(frame["strategy"] == "auto", "")
    figure = frodolab.Results(frame.assign(chosen=chosen), {}).plot()
    assert figure.subfigs[0].legends[0].texts[0].get_text() == " auto, which chose columns; mixed"


@pytest.mark.filterwarnings("error:Glyph")
@pytest.mark.filterwarnings("ignore:No installed font")
def test_a_chinese_label_is_never_drawn_as_boxes():
    assert results_of(["rwcf", "矩阵"]).plot()._repr_png_().startswith(b"\x89PNG")


def test_a_letter_that_no_font_has_becomes_an_escape(monkeypatch):
    monkeypatch.setattr(fonts, "_font_with", lambda letter: None)
    with pytest.warns(UserWarning, match="No installed font"):
        fonts.make_legible(text := Text(text="µ 矩"))
    assert text.get_text() == r"µ \u77e9"
