"""One export, for this CPU, as a C programmer meets it."""

import ctypes
import re
from pathlib import Path

import numpy as np
import pytest
from exported import failing_make, make, needs, on_x86, program, replace_in, run
from helpers import SEED, random_words, reference_a
from official import OFFICIAL

import frodolab
from frodolab import reference
from frodolab.exporting import answers
from frodolab.simd import isa

NAME = "FrodoKEM-640-AES"
HERE = Path(__file__).parent
slow = pytest.mark.slow
pytestmark = needs("make", "cc")


def test_it_passes_its_own_test_and_says_what_it_is(library):
    assert "known answers, 100 in all, with the digest of the official file" in make(library, "test")
    readme = (library / "README.md").read_text()
    for fact in (NAME, "`auto`", f"`{isa.resolve().name}`", f"frodolab {frodolab.__version__}", "has had no audit"):
        assert fact in readme


def test_the_digests_are_the_official_ones():
    assert {name: each.sha256 for name, each in OFFICIAL.items()} == answers.OFFICIAL


def test_the_products_equal_the_reference(library, rng):
    c, a = ctypes.CDLL(str(library / "libfrodokem.so")), reference_a(NAME)
    s, e = random_words(rng, 8, 640), random_words(rng, 8, 640)
    for function, expected in ((c.frodo_mul_add_sa_plus_e, s @ a), (c.frodo_mul_add_as_plus_e, a @ s.T)):
        out = np.empty_like(expected, order="C")
        assert function(out.ctypes, s.ctypes, e.ctypes, SEED) == 1
        assert np.array_equal(out % 2**15, (expected + e.reshape(expected.shape)) % 2**15)


def test_it_shows_only_its_documented_functions_and_needs_only_libc(library):
    documented = set(re.findall(r"(?m)^\w[\w *]*?(\w+)\(", (library / "frodokem.h").read_text()))
    shared = library / "libfrodokem.so"
    assert set(run("nm", "-Dj", "--defined-only", shared).split()) == documented
    assert not re.search("alloc|mmap|free", run("nm", "-Dj", "--undefined-only", shared))
    headers = run("readelf", "--wide", "--dynamic", "--segments", shared)
    assert {name.partition(".")[0] for name in re.findall(r"Shared library: \[(.*)\]", headers)} <= {
        "libc",
        "ld-linux-aarch64",
    }
    assert "TEXTREL" not in headers
    assert re.search(r"GNU_STACK.* RW  ", headers)


@slow
def test_decaps_with_a_wide_secret_key_equals_the_reference(library, rng):
    c, kem, p = ctypes.CDLL(str(library / "libfrodokem.so")), reference.KEM(NAME), frodolab.params.lookup(NAME)
    pk, sk = kem.keygen(bytes(p.length("keygen coins")))
    ct, ss = kem.encaps(pk, bytes(p.length("encaps coins")))
    start, end = p.len_sec + len(pk), -p.len_sec
    found = ctypes.create_string_buffer(p.len_sec)
    for bits in (p.q, 0xFF00):  # The first leaves S the same modulo q, and the second leaves its low bytes.
        entries = np.frombuffer(sk[start:end], "<u2") ^ random_words(rng, 1, 8 * p.n) & bits
        wide = sk[:start] + entries.tobytes() + sk[end:]
        assert c.crypto_kem_dec(found, ct, wide) == 0
        assert found.raw == kem.decaps(wide, ct)
        assert (found.raw == ss) == (bits == p.q)


def test_it_reports_errors_and_keeps_within_its_buffers(library):
    assert "ok" in run(program(library, HERE / "edges.c"))


def test_it_leaves_no_secret_behind_and_keeps_within_its_stack(library):
    assert run(program(library, HERE / "residue.c")).splitlines() == [f"{NAME} with {isa.resolve().name}"]


@slow
@pytest.mark.parametrize(
    ("wipe", "place"),
    [
        ("frodokem_wipe(room, sizeof room);", "on the stack"),
        ("frodokem_wipe(room->coins, coins_used);", "in the workspace"),
        ("code->clear_registers();", "in registers"),
    ],
)
def test_a_missing_wipe_would_be_seen(copy, wipe, place):
    replace_in(copy / "frodokem.c", wipe, "")
    make(copy, "CFLAGS=-O1")
    assert f"leaves secrets {place}" in run(program(copy, HERE / "residue.c"))


@slow
def test_eight_threads_get_the_reference_s_answers(library):
    kem, p = reference.KEM(NAME), frodolab.params.lookup(NAME)
    expected = []
    for number in range(8):
        pk, _ = kem.keygen(bytes([number]) * p.length("keygen coins"))
        expected.append(kem.encaps(pk, bytes([number]) * p.length("encaps coins"))[1].hex())
    assert run(program(library, HERE / "threads.c", coins="FRODOKEM_GETRANDOM")).split() == expected


@slow
def test_its_own_test_can_fail(copy):
    replace_in(copy / "frodokem.c", "sk + i * SK + PK_IN_SK, PK);", "sk + i * SK + PK_IN_SK, PK - 1);")
    assert "FAILED" in failing_make(copy, "test")


@slow
def test_its_benchmark_has_cycles_for_each_operation(library):
    assert len(re.findall(r"(?m)^  \S.* \d+ +\d+\.\d +[1-9]\d+$", make(library, "bench"))) == 13


@slow
@pytest.mark.parametrize("compiler", [pytest.param(name, marks=needs(name)) for name in ("gcc", "clang")])
def test_it_builds_without_a_warning_and_passes_the_sanitizers(copy, compiler):
    make(copy, "all", "build/bench", "build/test", f"CC={compiler}")
    make(copy, "test", f"CC={compiler}", "CFLAGS=-O1 -fsanitize=address,undefined -fno-sanitize-recover=all")


@slow
@needs("g++")
def test_the_manual_s_program_needs_no_python_and_is_also_cpp(copy, tmp_path):
    make(copy, "RANDOMBYTES=getrandom")
    manual = (HERE.parent.parent / "docs/export.md").read_text()
    (tmp_path / "main.c").write_text(re.search(r"```c\n(// main.c.*?)```", manual, re.DOTALL)[1])
    for compiler in ("cc", "g++"):
        run(compiler, "-Wall", "-Wextra", "-I", copy, "main.c", copy / "libfrodokem.a", cwd=tmp_path)
        assert "agreed" in run(tmp_path / "a.out", env={})


@slow
def test_two_prefixes_link_into_one_program(tmp_path):
    for prefix, name in (("one_", NAME), ("two_", "FrodoKEM-976-SHAKE")):
        make(frodolab.export(name, tmp_path / prefix, prefix=prefix), "all", "test", "RANDOMBYTES=getrandom")
    (tmp_path / "both.c").write_text("""
        #include "one_/frodokem.h"
        #include "two_/frodokem.h"
        #define AGREE(p, P) \\
            static uint8_t p##pk[P##CRYPTO_PUBLICKEYBYTES], p##sk[P##CRYPTO_SECRETKEYBYTES]; \\
            static uint8_t p##ct[P##CRYPTO_CIPHERTEXTBYTES], p##a[P##CRYPTO_BYTES], p##b[P##CRYPTO_BYTES]; \\
            if (p##crypto_kem_keypair(p##pk, p##sk) || p##crypto_kem_enc(p##ct, p##a, p##pk) \\
                || p##crypto_kem_dec(p##b, p##ct, p##sk) || __builtin_memcmp(p##a, p##b, sizeof p##a)) return 1;
        int main(void) { AGREE(one_, ONE_) AGREE(two_, TWO_) return 0; }
    """)
    for kind in ("a", "so"):
        run("cc", "both.c", f"one_/libfrodokem.{kind}", f"two_/libfrodokem.{kind}", cwd=tmp_path)
        run("./a.out", cwd=tmp_path)


@slow
@on_x86
@needs("qemu-x86_64")
def test_an_older_cpu_gets_an_error_code_or_the_portable_code(tmp_path):
    source = tmp_path / "first.c"
    source.write_text("""
        #include <stdio.h>
        #include "frodokem.h"
        static uint8_t pk[CRYPTO_PUBLICKEYBYTES], sk[CRYPTO_SECRETKEYBYTES];
        int main(void) { printf("%d %s", crypto_kem_keypair(pk, sk), crypto_kem_isa() ? crypto_kem_isa() : "none"); }
    """)
    for names, on_nehalem, on_haswell in (("avx2", "-1 none", "0 avx2"), ("avx512,avx2", "0 portable", "0 avx2")):
        folder = frodolab.export(NAME, tmp_path / names, isa=names)
        make(folder)
        built = program(folder, source, coins="FRODOKEM_GETRANDOM")
        assert run("qemu-x86_64", "-cpu", "Nehalem", built) == on_nehalem
        assert run("qemu-x86_64", "-cpu", "max,-vaes", built) == on_haswell


@slow
@on_x86
@needs("valgrind")
def test_its_constant_time_check_passes_and_can_fail(tmp_path):
    folder = frodolab.export(NAME, tmp_path, isa="avx2")
    assert "ok: no branch and no address" in make(folder, "ct")
    leak = "if (sk[0] & 1) wipe_frames();\n    return finish_decaps(run_one(DECAPS,"
    replace_in(folder / "frodokem.c", "return finish_decaps(run_one(DECAPS,", leak)
    assert "Conditional jump" in failing_make(folder, "ct")
