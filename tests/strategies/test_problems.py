"""What strategies say of a problem, and that their users ask them."""

import dataclasses

import numpy as np
import pytest
from helpers import SEED

import frodolab
from frodolab.program.steps import Program
from frodolab.simd.isa import resolve
from frodolab.strategies import catalogue, recursion
from frodolab.strategies.plans import write_product
from frodolab.strategies.problem import Problem
from frodolab.strategies.registry import parse
from frodolab.strategies.strassen import Strassen
from frodolab.strategies.tiled import Tiled


@dataclasses.dataclass(frozen=True, repr=False)
class Picky(Tiled):
    """A strategy that no list knows of."""

    name = "picky"

    def refusal(self, problem):
        return None if problem.small_s and (problem.prepared or problem.product == "as") else "picky says no."


def test_everything_that_uses_a_strategy_asks_it():
    x, kem = np.ones((8, 8), int), frodolab.KEM("FrodoKEM-640-AES", Picky())
    pk, sk = kem.keygen()
    ct, ss = kem.encaps(kem.prepare(pk))
    assert frodolab.KEM(kem.params).decaps(sk, ct) == ss
    for call in (
        lambda: kem.encaps(pk),
        lambda: frodolab.matmul(x, x, strategy=Picky()),
        lambda: frodolab.plan(x, x, strategy=Picky()),
        lambda: frodolab.sweep(Picky(), n=8, batches=1),
        frodolab.KEM(kem.params, Strassen(leaf=Picky())).keygen,  # sums of samples are not small
    ):
        with pytest.raises(frodolab.UnsupportedError, match="picky says no"):
            call()


def test_samples_from_a_longer_table_are_not_small():
    wide = dataclasses.replace(frodolab.params.lookup("FrodoKEM-640-AES"), table=tuple(range(13)))
    with pytest.raises(frodolab.UnsupportedError, match="picky says no"):
        frodolab.KEM(wide, Picky()).keygen()


def test_columns_refuses_what_it_cannot_fuse():
    s = np.ones((8, 640), int)
    for name, q in (("FrodoKEM-640-xoshiro", None), ("FrodoKEM-640-AES", 2**16)):
        with pytest.raises(frodolab.UnsupportedError, match="generated with AES and reduced modulo its own q"):
            frodolab.plan(s, frodolab.PublicMatrix(name, SEED), strategy="columns", q=q)


@pytest.mark.parametrize(
    ("source", "rows", "expected"),
    [
        ("aes", 8, "transpose; rwcf; rwcf(panel=4); rwcf(panel=16); tiled; columns"),
        ("shake", 8, "rwcf; rwcf(panel=4); rwcf(panel=16); tiled"),
        ("aes", 128, "strassen(leaf=tiled); tiled; fused-strassen; strassen-winograd(leaf=tiled); winograd"),
    ],
)
def test_what_is_worth_trying(source, rows, expected):
    problem = Problem(resolve(), "sa", source, rows, 640, 640)
    assert "; ".join(map(str, catalogue.worth_trying(problem))) == expected


@pytest.mark.parametrize("product", ["sa", "as"])
@pytest.mark.parametrize("shape", [(13, 75, 75), (8, 1100, 9), (1100, 9, 8), (1, 5, 5)])
def test_a_recursion_asks_its_leaf_about_just_the_blocks_that_it_gets(product, shape):
    def mine(out, x, y):
        """It is never run."""

    strategy, problem = Strassen(2, parse(mine)), Problem(resolve(), product, "stored", *shape)
    calls = [step.arguments for step in write_product(problem, strategy).steps if hasattr(step.action, "function")]
    asked = [(each.m, each.k, each.n) for each in strategy._outline(problem).leaves.elements()]
    assert sorted(asked) == sorted((x.rows, x.cols, y.cols) for _, x, y in calls)


@pytest.mark.parametrize("spec", ["strassen(levels=3)", "strassen-winograd(levels=2, leaf=strassen(leaf=tiled))"])
def test_a_recursion_knows_its_steps_before_it_writes_them(spec):
    for shape, copies in (((16, 256, 256), 0), ((99, 250, 250), 0.1)):
        problem = Problem(resolve(), "sa", "stored", *shape)
        written = len(write_product(problem, parse(spec)).steps) - 1  # the first copies E
        assert (1 - copies) * written <= recursion._least_steps(parse(spec), problem) <= written


@pytest.mark.parametrize(
    ("spec", "source", "rows", "n"),
    [
        ("strassen(levels=4, leaf=strassen(levels=2))", "stored", 64, 640),
        ("strassen(leaf=" * 40 + "rwcf" + ")" * 40, "aes", 1024, 1344),
        ("least-memory", "shake", 8, 65536),
        ("transpose", "stored", 1, 2_000_000),
    ],
    ids=range(4),
)
def test_a_plan_of_too_many_steps_is_refused_before_they_are_written(spec, source, rows, n, monkeypatch):
    written, call = [], Program.call
    monkeypatch.setattr(Program, "call", lambda *arguments: written.append(1) or call(*arguments))
    with pytest.raises(frodolab.UnsupportedError, match="more than 300,000 steps"):
        write_product(Problem(resolve(), "sa", source, rows, n, n), parse(spec))
    assert len(written) < 1000
