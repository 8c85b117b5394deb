"""Peers, through a small library of our own whose functions call back into Python."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from helpers import cli

needs_gcc = pytest.mark.skipif(not shutil.which("gcc"), reason="needs gcc")
OQS = [f"OQS_KEM_frodokem_640_aes_{op}" for op in ("keypair", "encaps", "decaps")]
QUICK = ["--rounds", "6", "--batch", "3"]

# It runs inside a Python process, so it can borrow that interpreter.
SOURCE = """
#include <stdio.h>
#include <stdlib.h>
int PyGILState_Ensure(void); void PyGILState_Release(int); int PyRun_SimpleString(const char *);
static int run(const char *name, void *a, void *b, void *c) {
    char line[200];
    snprintf(line, sizeof line, "import python_peer; python_peer.%%s(%%zu, %%zu, %%zu)",
             name, (size_t)a, (size_t)b, (size_t)c);
    int state = PyGILState_Ensure(), status = PyRun_SimpleString(line);
    PyGILState_Release(state);
    return status;
}
int %s(void *pk, void *sk) { puts("chatter"); return run("keypair", pk, sk, 0); }
int %s(void *ct, void *ss, void *pk) { return run("enc", ct, ss, pk); }
int %s(void *ss, void *ct, void *sk) { %s return run("dec", ss, ct, sk); }
"""
PYTHON = """
from ctypes import memmove, string_at
from functools import cache
from frodolab import KEM
kem = KEM({name!r})
keygen, encaps, decaps = cache(kem.keygen), cache(kem.encaps), cache(kem.decaps)
read = lambda address, field: string_at(address, kem.params.length(field))
write = lambda *pairs: [memmove(address, data, len(data)) for address, data in pairs]
def keypair(pk, sk, _): write(*zip((pk, sk), keygen()))
def enc(ct, ss, pk): write(*zip((ct, ss), encaps(read(pk, "pk"))))
def dec(ss, ct, sk): write((ss, decaps(read(sk, "sk"), read(ct, "ct"))))
"""


@pytest.fixture
def build(tmp_path, monkeypatch):
    def build(symbols=OQS, name="eFrodoKEM-640-AES", c="", python=""):
        (tmp_path / "peer.c").write_text(SOURCE % (*symbols, c))
        (tmp_path / "python_peer.py").write_text(PYTHON.format(name=name) + python)
        subprocess.run(["gcc", "-shared", "-fPIC", "-o", "peer.so", "peer.c"], check=True)
        return "peer.so"

    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    return build


@needs_gcc
@pytest.mark.parametrize(
    ("symbols", "name", "options"),
    [
        (OQS, "FrodoKEM-640-AES", []),
        (OQS, "eFrodoKEM-640-AES", ["--params", "FrodoKEM-640-AES"]),
        ([f"crypto_kem_{op}_Frodo640" for op in ("keypair", "enc", "dec")], "FrodoKEM-640-SHAKE", []),
        ([f"PQCLEAN_FRODOKEM640AES_OPT_crypto_kem_{op}" for op in ("keypair", "enc", "dec")], "eFrodoKEM-640-AES", []),
        ([f"my_640_{op}" for op in ("keypair", "enc", "dec")], "eFrodoKEM-640-AES", ["--symbols", "my_{n}_{op}"]),
    ],
)
def test_the_symbols_and_the_scheme_are_found(build, symbols, name, options):
    rows = json.loads(cli("bench", "--peer", build(symbols, name), *QUICK, *options, "--json").stdout)["operations"]
    assert {row["params"] for row in rows} == {name}
    assert [row["peer_symbol"] for row in rows if row["batch"] == 1] == symbols
    assert all(row["speedup_low"] <= row["speedup"] <= row["speedup_high"] for row in rows)


@needs_gcc
@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ({"c": "*(volatile int *)0 = 1;"}, "aes_decaps crashed: Segmentation fault"),
        ({"c": "exit(0);"}, "aes_decaps ended the process with status 0"),
        ({"c": "return -1;"}, "returned -1"),
        ({"python": "def enc(*_): pass"}, "does not interoperate"),
        ({"python": "decaps = lambda sk, ct: bytes(16)"}, "wrong secret"),
    ],
)
def test_a_faulty_library_gets_a_message_and_status_1(build, fault, message):
    assert message in cli("bench", "--peer", build(**fault), *QUICK, status=1).stderr


@needs_gcc
def test_the_wrong_file_gets_a_message_and_status_2(build):
    assert "--symbols" in cli("bench", "--peer", build(["a", "b", "c"]), status=2).stderr
    assert "Cannot load" in cli("bench", "--peer", "peer.c", status=2).stderr
    assert "needs {op}" in cli("bench", "--peer", "peer.so", "--symbols", "a", status=2).stderr


@pytest.mark.slow
@pytest.mark.skipif("FRODOLAB_TEST_PEER" not in os.environ, reason="set FRODOLAB_TEST_PEER to a C library")
def test_a_real_library():
    assert "interoperates both ways" in cli("bench", "--peer", Path(os.environ["FRODOLAB_TEST_PEER"]), *QUICK).stdout
