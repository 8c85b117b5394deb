import frodolab

SWEEP = {"strategies": ["rwcf", "strassen"], "n": 32, "batches": [1, 2, 3], "rounds": 6, "progress": False}


def test_a_figure_has_time_and_ratio_for_each_size_and_source():
    figure = frodolab.sweep(**SWEEP | {"n": [16, 32]}, source=["aes", "shake"], operation="as").plot()
    assert [axes.get_title() for axes in figure.axes] == ["n = 16", "n = 32", "", ""] * 2
    assert figure._repr_png_().startswith(b"\x89PNG")
