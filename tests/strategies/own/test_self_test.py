"""A user's strategy is tried before it is trusted with a key."""

import pickle

import numpy as np
import pytest
from helpers import cli, slow_unless

import frodolab
from frodolab.program.memory import aligned_words

NAME = "FrodoKEM-640-AES"


def function(body):
    names = {"np": np}
    exec(f"def mine(out, x, y):\n    {body}", names)
    return names["mine"]


@pytest.mark.parametrize(
    ("body", "case"),
    [
        ("return out + x @ y", r"\(1 × 1\) @ \(1 × 1\).* It leaves out as it was"),
        ("out[:] = x @ y", r"\(1 × 1\) @ \(1 × 1\).* It overwrites out"),
        slow_unless(False, "out[:64] += x[:64] @ y", r"\(65 × 1\) @ \(1 × 1\).* as S'A"),
        slow_unless(False, "out[:, :512] += x @ y[:, :512]", r"\(1 × 1\) @ \(1 × [56]\d\d\).* as S'A"),
        slow_unless(False, "out += x @ y + (y == 0x8001).all(axis=0)", "extreme entries"),
        slow_unless(False, "x += 1", "raised ValueError"),
    ],
)
def test_a_kem_refuses_a_wrong_strategy_with_its_smallest_case(body, case):
    with pytest.raises(frodolab.CheckError, match=case):
        frodolab.KEM(NAME, function(body))


def test_a_wrong_leaf_is_refused(tmp_path):
    (tmp_path / "k.py").write_text("def mine(out, x, y):\n    pass\n")
    with pytest.raises(frodolab.CheckError, match="not given a key"):
        frodolab.KEM(NAME, f'strassen(leaf="{tmp_path}/k.py:mine")')


def test_it_is_tested_once_and_again_after_its_helper_has_changed():
    calls, names = [], {}
    exec(
        "def product(x, y):\n    return x @ y\ndef mine(out, x, y):\n    calls.append(1)\n    out += product(x, y)",
        names,
    )
    names["calls"] = calls
    frodolab.KEM(NAME, names["mine"])
    assert calls
    calls.clear()
    frodolab.KEM(f"e{NAME}", names["mine"])
    assert not calls
    exec("def product(x, y):\n    return 0", names)
    with pytest.raises(frodolab.CheckError):
        frodolab.KEM(NAME, names["mine"])


def test_a_pickled_kem_is_refused_if_its_file_has_become_wrong(tmp_path):
    (tmp_path / "k.py").write_text("def mine(out, x, y):\n    out += x @ y\n")
    pickled = pickle.dumps(frodolab.KEM(NAME, f"{tmp_path}/k.py:mine"))
    (tmp_path / "k.py").write_text("def mine(out, x, y):\n    out = x @ y\n")
    with pytest.raises(frodolab.CheckError):
        pickle.loads(pickled)


LOOPS = """for (size_t i = 0; i < m * k; i++)
    for (size_t j = 0; j < n; j++) o[i / k * n + j] += 1u * x[i] * y[i % k * n + j];"""


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("", "It leaves out as it was"),
        ("*(volatile int *)0 = 0;", "crashed"),
        (f"#ifdef __AVX2__\n{LOOPS}\n#endif", "The instruction set was portable"),
    ],
)
@pytest.mark.slow
def test_an_export_is_refused_unless_it_is_right_on_each_instruction_set_that_runs_here(tmp_path, body, message):
    head = "void f(uint16_t *o, const uint16_t *x, const uint16_t *y, size_t m, size_t k, size_t n)"
    (tmp_path / "k.c").write_text(f"#include <stddef.h>\n#include <stdint.h>\n{head} {{\n{body}\n}}\n")
    options = "--strategy", f"{tmp_path}/k.c:f", "--isa", "all", "--out", tmp_path / "lib"
    assert message in cli("export", NAME, *options, status=1).stderr
    assert not (tmp_path / "lib").exists()


def test_each_prepared_key_keeps_its_own_packed_a_although_prepare_reuses_a_buffer():
    buffer = aligned_words(640, 640)

    def pack(a):
        buffer[:] = a.T
        return buffer

    @frodolab.strategy(prepare=pack, name="with one buffer")
    def mine(out, x, y):
        out += x @ y.T

    kem, built_in = frodolab.KEM(NAME, mine), frodolab.KEM(NAME)
    (pk, sk), (other, _) = built_in.keygen(), built_in.keygen()
    first, _ = kem.prepare(pk), kem.prepare(other)
    ct, ss = kem.encaps(first)
    assert built_in.decaps(sk, ct) == ss
