import functools
from pathlib import Path

import numpy as np
import pytest
from helpers import slow_unless
from mutants import MUTANTS, SAMPLER_MUTANTS, Correct

from frodolab import params, reference, vectors
from frodolab.reference.functions import Functions
from frodolab.reference.kem import decaps

BEYOND = ["rejection", "lengths", "functions"]


@functools.cache
def suite(name, suite):
    return list(vectors.cases(name, suite))


def catchers(kind, suites=BEYOND):
    implementation = kind()
    return (name for name in suites if not all(map(implementation.passes, suite(kind.name, name))))


@pytest.mark.parametrize(
    "name", [slow_unless(name == "eFrodoKEM-640-AES", name) for name in params.NAMES if name.endswith("AES")]
)
def test_a_correct_implementation_passes_everything(name):
    assert [case for case in vectors.cases(name, "all") if not Correct(name).passes(case)] == []


@pytest.mark.parametrize(
    "kind",
    [slow_unless(kind not in SAMPLER_MUTANTS[1:-1], kind, id=kind.__doc__) for kind in MUTANTS + SAMPLER_MUTANTS],
)
def test_the_suites_catch_every_mutant(kind):
    assert any(catchers(kind, reversed(BEYOND)))  # the longest suite last


@pytest.mark.slow
def test_the_manual_says_which_mutants_the_official_files_catch():
    def row(kind):
        implementation = kind()
        first = next((i for i, case in enumerate(suite(kind.name, "kat")) if not implementation.passes(case)), None)
        return first, ", ".join(catchers(kind))

    expected = [
        f"| {kind.__doc__} | {'**missed**' if first is None else f'record {first}'} | {suites} |"
        for kind in MUTANTS
        for first, suites in [row(kind)]
    ]
    firsts = [row(kind)[0] for kind in SAMPLER_MUTANTS]
    counts = f"{sum(first is not None for first in firsts)} of 24; record 0 alone {firsts.count(0)}"
    expected.append(f"| One sampler entry is off by one (24 mutants) | {counts} | functions |")
    assert "\n".join(expected) in (Path(__file__).parents[3] / "docs/vectors.md").read_text(), "\n".join(expected)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "step"), [("eFrodoKEM-640-SHAKE", 1), ("eFrodoKEM-976-SHAKE", 7), ("FrodoKEM-640-AES", 3)]
)
def test_the_reference_agrees_with_the_rejection_suite_and_its_flags(name, step):
    f = Functions(params.lookup(name))
    f.gen = functools.cache(f.gen)
    answers = [(case, decaps(f, **case.inputs)) for case in suite(name, "rejection")[::step]]
    for case, values in answers:
        assert values["accepted"] == ("ImplicitRejection" not in case.flags)
        assert values["ss"] == case.outputs["ss"]
        assert "SameMessage" not in case.flags or values["mu"] == answers[0][1]["mu"]


def test_the_reference_refuses_every_wrong_length():
    kem, invalid = (
        reference.KEM("eFrodoKEM-976-AES"),
        [c for c in suite("eFrodoKEM-976-AES", "lengths") if c.result == "invalid"],
    )
    assert any("for FrodoKEM-976-AES" in case.comment for case in invalid)
    for case in invalid:
        with pytest.raises(ValueError, match="must have"):
            getattr(kem, case.function)(*case.inputs.values())


@pytest.mark.parametrize("p", params.SETS[:6:2], ids=str)
def test_every_boundary_is_met_from_both_sides(p):
    def inputs(name):
        return {int(x) for case in suite(p.name, name) for x in np.frombuffer(*case.inputs.values(), "<u2")}

    f = Functions(p)
    assert {r + d for r in range(2**16 - 2) if f.sample(r) != f.sample(r + 2) for d in (0, 2)} <= inputs("sample")
    assert {c + d for c in range(p.q - 1) if f.decode_entry(c) != f.decode_entry(c + 1) for d in (0, 1)} <= inputs(
        "decode"
    )
