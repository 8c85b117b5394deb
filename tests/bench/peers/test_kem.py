import json
import os
from pathlib import Path

import pytest
from borrowed import OQS, build, needs_gcc
from helpers import cli, slow_unless

QUICK = ["--rounds", "6", "--batch", "3"]
SKIPS_C = "from mutants import MUTANTS\ndecaps = MUTANTS[2](kem.params).decaps"


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)


@needs_gcc
@pytest.mark.parametrize(
    ("symbols", "name", "options"),
    [
        (OQS, "FrodoKEM-640-AES", []),
        slow_unless(False, OQS, "Round1-2017-FrodoKEM-640-AES", []),
        slow_unless(False, OQS, "eFrodoKEM-640-AES", ["--params", "FrodoKEM-640-AES"]),
        slow_unless(False, [f"crypto_kem_{op}_Frodo640" for op in ("keypair", "enc", "dec")], "FrodoKEM-640-SHAKE", []),
        slow_unless(
            False,
            [f"PQCLEAN_FRODOKEM640AES_OPT_crypto_kem_{op}" for op in ("keypair", "enc", "dec")],
            "eFrodoKEM-640-AES",
            [],
        ),
        ([f"my_640_{op}" for op in ("keypair", "enc", "dec")], "eFrodoKEM-640-AES", ["--symbols", "my_{n}_{op}"]),
    ],
)
@pytest.mark.slow
def test_the_symbols_and_the_scheme_are_found(symbols, name, options):
    rows = json.loads(cli("bench", "--peer", build(symbols, name), *QUICK, *options, "--json").stdout)["operations"]
    assert {row["params"] for row in rows} == {name}
    assert [row["peer_symbol"] for row in rows if row["batch"] == 1] == symbols
    assert all(row["speedup_low"] <= row["speedup"] <= row["speedup_high"] for row in rows)


@needs_gcc
@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ({"c": "*(volatile int *)0 = 1;"}, "Decaps crashed: Segmentation fault"),
        slow_unless(False, {"c": "exit(0);"}, "Decaps ended the process with status 0"),
        slow_unless(False, {"c": "return -1;"}, "returned -1"),
        slow_unless(False, {"python": "def enc(*_): pass"}, "does not interoperate"),
        slow_unless(False, {"python": "decaps = lambda sk, ct: bytes(16)"}, "wrong secret"),
        ({"python": SKIPS_C}, "fails the rejection suite"),
    ],
)
def test_a_faulty_library_gets_a_message_and_status_1(fault, message):
    assert message in cli("bench", "--peer", build(**fault), *QUICK, status=1).stderr


@needs_gcc
@pytest.mark.slow
def test_a_joint_keygen_and_encaps_is_timed_as_one():
    library = build(["a", "b", "crypto_kem_dec_eFrodo640"], flags=["-DJOINT=crypto_kem_keypair_enc_eFrodo640"])
    rows = json.loads(cli("bench", "--peer", library, *QUICK, "--json").stdout)["operations"]
    assert [row["operation"] for row in rows if row["batch"] == 1] == ["keygen+encaps", "decaps"]


@needs_gcc
def test_the_wrong_file_gets_a_message_and_status_2():
    assert "--symbols" in cli("bench", "--peer", build(["a", "b", "c"]), status=2).stderr
    assert "is a source file" in cli("bench", "--peer", "peer.c", status=2).stderr
    assert "needs {op}" in cli("bench", "--peer", "peer.so", "--symbols", "a", status=2).stderr


@pytest.mark.slow
@pytest.mark.skipif("FRODOLAB_TEST_PEER" not in os.environ, reason="set FRODOLAB_TEST_PEER to a C library")
def test_a_real_library():
    assert "interoperates both ways" in cli("bench", "--peer", Path(os.environ["FRODOLAB_TEST_PEER"]), *QUICK).stdout


def test_a_module_in_the_current_folder_does_not_run_in_the_peers_process(tmp_path):
    (tmp_path / "signal.py").write_text("open('it ran', 'w').close()")
    assert "Cannot load" in cli("bench", "--peer", "absent.so", status=2).stderr
    assert not (tmp_path / "it ran").exists()
