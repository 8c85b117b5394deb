import itertools

from hypothesis import given
from hypothesis import strategies as st

from frodolab.exporting.loops import Loop, Statement, rolled


def unrolled(statements):
    for form, numbers in statements:
        if not isinstance(form, Loop):
            yield Statement(form, numbers)
            continue
        for turn in range(form.turns):
            now = (first + turn * growth for first, growth in zip(numbers, form.growth, strict=True))
            yield from unrolled([Statement(part.form, tuple(itertools.islice(now, part.length))) for part in form.body])


@given(st.lists(st.builds(Statement, st.sampled_from("ab"), st.tuples(st.integers(0, 2))), max_size=40))
def test_rolling_changes_nothing(statements):
    assert list(unrolled(rolled(statements))) == statements


def test_nested_loops_become_one_statement():
    statements = []
    for i in range(5):
        statements += [Statement("generate", (i,)), *(Statement("multiply", (64 * i, 7 - j)) for j in range(4))]
    [outer] = rolled(statements)
    assert (outer.form.turns, outer.form.body[1].form.turns) == (5, 4)
    assert list(unrolled([outer])) == statements
