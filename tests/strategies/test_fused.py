"""Recursions that hand sums of blocks to their leaf."""

import dataclasses

import numpy as np
import pytest
from helpers import SEED, slow_unless

import frodolab
from frodolab.matrix.source import Stored
from frodolab.program.steps import Program
from frodolab.program.sums import Sum
from frodolab.program.view import View
from frodolab.simd.isa import Isa, resolve
from frodolab.strategies import recursion
from frodolab.strategies.base import Strategy
from frodolab.strategies.plans import write_product
from frodolab.strategies.problem import Problem
from frodolab.strategies.registry import parse
from frodolab.strategies.rwcf import Rwcf
from frodolab.strategies.strassen import Strassen
from frodolab.strategies.trials.cases import FAST_ORACLE, Trial, attempt

# Strassen's scheme with its first product scaled by 3, and by the inverse of 3 on the way back.
SCALED = """(3*a11+3*a22)*(b11+b22)*(43691*c11+43691*c22)
(a21+a22)*(b11)*(c12-c22)
(a11)*(b12-b22)*(c21+c22)
(a22)*(b21-b11)*(c11+c12)
(a11+a12)*(b22)*(c21-c11)
(a21-a11)*(b11+b12)*(c22)
(a12-a22)*(b21+b22)*(c11)
"""


def program_of(spec, rows, n, isa=None, source="stored"):
    return write_product(Problem(isa or resolve(), "sa", source, rows, n, n), parse(spec))


def with_lanes(lanes):
    """A plan can be written for any width of vectors, whichever this CPU runs."""
    return resolve("portable")._replace(lanes=lanes)


@pytest.mark.parametrize(
    "spec",
    [
        "strassen",
        "strassen(products=8)",
        slow_unless(False, "strassen(levels=2)"),
        slow_unless(False, "strassen(levels=3, leaf=rwcf(panel=3))"),
        slow_unless(False, "strassen(leaf=rwcf(panel=20))"),
        slow_unless(False, 'scheme(file="scaled.exp", leaf=strassen)'),
    ],
)
def test_padded_blocks_stay_inside_their_matrices(spec, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "scaled.exp").write_text(SCALED)
    trials = [Trial(2, 16, 64), Trial(9, 48, 65), Trial(16, 72, 130), Trial(8, 80, 80, source="shake")]
    trials += [Trial(19, 107, 263), Trial(5, 45, 97)] if "=" in spec and "products" not in spec else []
    for trial in trials:
        assert attempt(parse(spec), resolve(), trial, FAST_ORACLE) is None, trial


@pytest.mark.slow
@pytest.mark.parametrize("spec", ["rwcf", "strassen"])
def test_vectors_of_512_bits_at_n_976(spec):
    """LLVM splits them for a CPU that has narrower ones, so this runs anywhere."""
    assert attempt(parse(spec), resolve()._replace(lanes=32), Trial(16, 976, 976), FAST_ORACLE) is None


@pytest.mark.parametrize("source", ["stored", "aes"])
def test_the_fused_form_stores_no_sum_larger_than_a_panel(source):
    def largest_sum(spec):
        steps = program_of(spec, 1024, 640, source=source).steps
        return max(step.arguments[0].size for step in steps if step.action.name in ("_combine", "_clear"))

    assert largest_sum("strassen") == 8 * 320
    assert largest_sum("strassen(fused=False)") == 512 * 320


def test_n_976_is_padded_to_halves_of_whole_vectors():
    """With 16 lanes the halves have 496 and 480 columns. Three of the products need only the narrower one."""
    cost = program_of("strassen", 1024, 976, with_lanes(16)).cost
    assert cost.multiplications == 512 * 488 * (4 * 496 + 3 * 480)
    assert program_of("strassen(products=8)", 1024, 976, with_lanes(16)).cost.multiplications == 1024 * 976**2


@pytest.mark.parametrize("levels", [1, 2, slow_unless(False, 4)])
def test_each_level_saves_an_eighth_and_a_is_generated_once(levels):
    a = frodolab.PublicMatrix("FrodoKEM-640-SHAKE", SEED, n=512)
    plan = frodolab.plan(np.zeros((16, 512), int), a, strategy=f"strassen(levels={levels})")
    assert (plan.multiplications * 8**levels, plan.generated) == (16 * 512**2 * 7**levels, 512**2)


def test_one_level_does_the_additions_of_the_textbook():
    """Five sums on each factor and twelve hand-outs; the first term of a dot product is no addition."""
    cost, quarter_of_s, quarter_of_a = program_of("strassen", 16, 128).cost, 8 * 64, 64 * 64
    assert cost.additions == cost.multiplications + (5 + 12 - 7) * quarter_of_s + 5 * quarter_of_a


@pytest.mark.parametrize("spec", ["rwcf", "strassen"])
def test_no_hot_loop_straddles_cache_lines_with_512_bits_at_n_976(spec):
    steps = [step for step in program_of(spec, 512, 976, with_lanes(32)).steps if "rwcf" in step.action.name]
    assert steps
    for b, _, _, a, *_ in (step.arguments for step in steps):
        assert b.offset % 64 == b.stride % 64 == a.offset % 64 == a.stride % 64 == 0


def test_a_fused_recursion_knows_about_how_many_steps_it_takes():
    problem, strategy = Problem(resolve(), "sa", "stored", 16, 256, 256), parse("strassen(levels=2)")
    written = len(write_product(problem, strategy).steps)
    assert recursion._least_steps(strategy, problem) == pytest.approx(written, rel=0.1)


@pytest.mark.parametrize("product", ["sa", "as"])
def test_any_leaf_that_takes_sums_gets_every_level_as_one_list_of_terms(product):
    seen = []

    @dataclasses.dataclass(frozen=True, repr=False)
    class Listening(Strategy):
        name = "listening"
        add_sa, add_as = Rwcf.add_sa, Rwcf.add_as

        def sum_multiples(self, isa: Isa, product: str):
            return 1, 1, 1

        def add_sums(self, program, product, out, x, y):
            seen.append((product, len(out.terms), len(x.terms), len(y.terms)))

    program = Program(resolve())
    out, s, a = (program.operand(name, 8, 8) for name in ("out", "s", "a"))
    nested = Strassen(1, Strassen(1, Listening()))
    nested.add_sa(program, out, s, Stored(a)) if product == "sa" else nested.add_as(program, out, Stored(a), s)
    assert (len(seen), seen[0], program.steps) == (49, (product, 4, 4, 4), [])


def test_a_sum_drops_the_blocks_that_end_before_a_part():
    whole = Sum.of(View("a", 0, 4, 6, 12))
    both = Sum.combining([1, -1], whole.blocks(1, 2, 4, 4))
    assert [(c, block.offset, block.cols) for c, block in both.terms] == [(1, 0, 4), (0xFFFF, 8, 2)]
    assert [(c, block.offset, block.cols) for c, block in both.part(cols=slice(2, 4)).terms] == [(1, 4, 2)]


@pytest.mark.parametrize("spec", ["strassen(fused=1)", "strassen(products=6)", "strassen-winograd(fused=False)"])
def test_bad_options_are_refused(spec):
    with pytest.raises(frodolab.InputError):
        parse(spec)
