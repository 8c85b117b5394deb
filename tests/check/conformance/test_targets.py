"""Each kind of target: Python, a library, and a program on a pipe."""

import json
import re
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from borrowed import build, needs_gcc
from helpers import cli, slow_unless

import frodolab

NAME = "eFrodoKEM-640-AES"
PROTOCOL = (Path(__file__).parents[3] / "docs/protocol.md").read_text()
PROGRAM = """
import sys, frodolab
kem = frodolab.KEM("eFrodoKEM-640-AES")
print("a banner", flush=True)
for line in sys.stdin:
    request, *words = line.split()
    try:
        result = [] if request == "sets" else getattr(kem, request)(*(bytes.fromhex(w.strip("-")) for w in words[1:]))
        values = [result.hex()] if request == "decaps" else [each.hex() for each in result]
        print("ok", *values or ["{name}"], flush=True)
    except ValueError as error:
        print("error", error, flush=True)
"""


def statuses(report):
    return {result.suite: result.status for result in report.results}


def first_failure(report):
    return next(" ".join(result.explanation()) for result in report.results if result.status == "failed")


@pytest.mark.parametrize(
    "name",
    [
        "FrodoKEM-640-SHAKE",
        slow_unless(False, "Round1-2017-FrodoKEM-640-cSHAKE"),
        slow_unless(False, "Round1-FrodoKEM-640-AES"),
    ],
)
def test_a_function_that_ignores_the_name_is_known_by_its_behaviour(name):
    report = frodolab.conform(lambda _: frodolab.KEM(name), count=2)
    assert {(result.params, result.status) for result in report.results} == {(name, "passed")}


def test_a_python_file_with_json_and_junit():
    Path("mine.py").write_text(
        f"import frodolab\ndef make(name):\n    assert name == {NAME!r}\n    return frodolab.KEM(name)"
    )
    report = json.loads(
        cli("conform", "mine.py:make", "--count", 2, "--skip", "threads", "--json", "--junit", "j.xml").stdout
    )
    assert report["passed"] is True
    assert {each["params"] for each in report["results"]} == {NAME}
    suite = ElementTree.parse("j.xml").find("testsuite")
    assert [suite.get(name) for name in ("tests", "failures", "skipped")] == ["8", "0", "1"]
    assert "raised AssertionError" in cli("conform", "mine.py:make", "--params", "FrodoKEM-976-AES", status=2).stderr


def test_an_error_stays_text_in_junit():
    class Loud(frodolab.KEM):
        def decaps(self, sk, ct):
            raise RuntimeError("<b>\x1b[0m & more")

    xml = frodolab.conform(Loud(NAME), count=1).junit()
    assert "<b>\ufffd[0m & more" in ElementTree.fromstring(xml.encode()).find(".//failure").get("message")


@needs_gcc
@pytest.mark.parametrize(
    ("options", "kat"),
    [
        slow_unless(False, {}, "not run"),
        ({"flags": ["-DDRAWS"]}, "passed"),
        slow_unless(False, {"flags": ["-DDRAWS"], "static": True}, "passed"),
    ],
)
def test_a_library_is_compared_byte_for_byte_if_its_randomness_can_be_replaced(options, kat):
    found = statuses(frodolab.conform(build(**options), count=2))
    assert found.pop("kat") == kat
    assert found.pop("lengths") == "not run"
    assert set(found.values()) == {"passed"}


@needs_gcc
@pytest.mark.slow
def test_a_library_that_has_keygen_and_encaps_only_as_one_function():
    library = build(["a", "b", "crypto_kem_dec_eFrodo640"], flags=["-DJOINT=crypto_kem_keypair_enc_eFrodo640"])
    found = statuses(frodolab.conform(library, count=2, skip=["rejection", "threads"]))
    assert [suite for suite in found if found[suite] == "passed"] == [
        *("keys", "ciphertexts", "decapsulation", "independence")
    ]


@needs_gcc
def test_a_library_takes_coins_through_its_derand_functions():
    Path("derand.c").write_text(
        '#define KEYGEN_COINS 0\n#define ENCAPS_COINS 0\n#include "peer.c"\n'
        'int crypto_kem_keypair_derand(void *pk, void *sk, void *r) { return run("keypair2", pk, sk, r, 0, 0); }\n'
        'int crypto_kem_enc_derand(void *ct, void *ss, void *pk, void *r) { return run("enc2", ct, ss, pk, r, 0); }\n'
    )
    with_coins = "keypair2 = lambda pk, sk, coins, *_: keypair(pk, sk, 0, 0, coins)\n"
    with_coins += "enc2 = lambda ct, ss, pk, coins, _: enc(ct, ss, pk, 0, coins)\n"
    build([f"crypto_kem_{name}" for name in ("keypair", "enc", "dec")], python=with_coins)
    subprocess.run(["gcc", "-fPIC", "-shared", "derand.c", "-o", "derand.so"], check=True)
    assert statuses(frodolab.conform("derand.so", count=2, skip=["keys", "rejection"]))["kat"] == "passed"


@needs_gcc
@pytest.mark.parametrize(
    ("c", "message"),
    [
        ("ss[16] = 0;", "crashed|wrote outside ss"),
        ("sk[3] ^= 1;", "changed its input sk"),
        ('if (((volatile char *)ct)[9720]) puts("");', "Decaps crashed"),
        ("if ((size_t)sk % 2) abort();", "must be aligned"),
        ("if (ss[0]) return 1;", "assumes that an output is zeroed"),
        ("for (;;);", "Decaps did not return in time"),
    ],
)
def test_a_library_s_buffers_are_watched(c, message):
    report = frodolab.conform(build(c=c), count=4, timeout=2, skip=["keys", "rejection", "threads"])
    assert re.search(message, first_failure(report))


@needs_gcc
def test_the_buffers_are_not_blamed_for_a_failure_that_does_not_come_back():
    once = 'if (!remove("fail-once")) return 1;'
    Path("fail-once").touch()
    report = frodolab.conform(build(c=once), count=1, skip=["keys", "rejection", "threads", "independence"])
    assert [(result.suite, result.cause) for result in report.results if result.status == "failed"] == [
        ("decapsulation", None)
    ]


@needs_gcc
def test_a_library_of_another_scheme_is_named():
    printed = cli("conform", build(), "--params", "FrodoKEM-640-AES", status=1).stdout
    assert f"salted against ephemeral: it behaves as {NAME}" in printed
    assert "lacks FrodoKEM-976-AES" in cli("conform", "peer.so", "--params", "FrodoKEM-976-AES", status=2).stderr


def program(name="mine"):
    Path("program.py").write_text(PROGRAM.format(name=name))
    return f"{sys.executable} program.py"


@pytest.mark.slow
def test_a_program_on_a_pipe():
    found = statuses(frodolab.conform(command=program(), count=2))
    assert found.pop("threads") == "not run"
    assert set(found.values()) == {"passed"}
    assert "salted against" in first_failure(
        frodolab.conform(None, "FrodoKEM-640-AES", command=program("FrodoKEM-640-AES"))
    )


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ("kill -SEGV $$", "keygen crashed"),
        ("sleep 60", "no answer in 1 s"),
        ("echo ok zz", "must answer ok and 2 values"),
    ],
)
def test_a_program_that_crashes_hangs_or_babbles(answer, message):
    command = f'read request; if [ "$request" = sets ]; then echo ok mine; else {answer}; fi'
    assert message in first_failure(frodolab.conform(command=command, timeout=1))


def test_what_is_no_target():
    assert "Cannot run" in cli("conform", "--exec", "./absent", status=2).stderr
    assert "does not speak the protocol" in cli("conform", "--exec", "true", status=2).stderr
    assert "Give one target" in cli("conform", status=2).stderr
    assert "Cannot load" in cli("conform", "absent.so", status=2).stderr


@needs_gcc
def test_the_c_driver_hands_out_the_coins():
    Path("driver.c").write_text(cli("conform", "--driver").stdout)
    sizes = "".join(f"#define CRYPTO_{name}BYTES 2\n" for name in ("PUBLICKEY", "SECRETKEY", "CIPHERTEXT", ""))
    Path("api.h").write_text(
        f"{sizes}int randombytes(unsigned char *, size_t);\n"
        "#define crypto_kem_keypair(pk, sk) (randombytes(pk, 2), randombytes(sk, 2))\n"
        "#define crypto_kem_enc(ct, ss, pk) (memcpy(ct, pk, 2), randombytes(ss, 2))\n"
        "#define crypto_kem_dec(ss, ct, sk) (ss[0] = ct[1], ss[1] = sk[0], 0)\n"
    )
    subprocess.run(["gcc", "-std=c99", "-Wall", "-Wextra", "-Werror", "driver.c", "-o", "driver"], check=True)
    requests = (
        "sets\nkeygen x 0a1b2c3d\nkeygen x\nencaps x abcd ef01\ndecaps x 1234 5678\ndecaps x - 5678\nlater x 00\n"
        "idle x 00000003 0123456789 ab\n"
    )
    answers = subprocess.run(["./driver"], input=requests, capture_output=True, text=True, check=True).stdout
    assert [re.sub("unsupported.*", "no", line) for line in answers.splitlines()] == [
        *("ok driver", "ok 0a1b 2c3d", "no", "ok abcd ef01", "ok 7812", "no", "no", "ok 000000")
    ]


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("echo out of >&2; echo memory; exit 7", "status 7: out of memory"),
        ("echo ok boom >&2; kill -SEGV $$", "keygen crashed: Segmentation fault"),
    ],
)
def test_the_manual_s_wrapper_passes_on_a_status_and_error_output(script, message, capfd):
    Path("wrapper.py").write_text(re.search(r"(?s)```python\n(# wrapper.py.*?)```", PROTOCOL)[1])
    Path("frodo").write_text(f"#!/bin/sh\n{script}")
    Path("frodo").chmod(0o755)
    assert message in first_failure(frodolab.conform(command=f"{sys.executable} wrapper.py"))
    assert ("boom" in capfd.readouterr().err) == ("boom" in script)


@pytest.mark.slow
def test_the_manual_s_wrapper_for_programs_that_take_files():
    Path("wrapper.py").write_text(re.search(r"(?s)```python\n(# wrapper.py.*?)```", PROTOCOL)[1])
    Path("frodo").write_text(
        f"#!{sys.executable}\nimport sys, pathlib, frodolab\n"
        "operation, *files = sys.argv[1], *map(pathlib.Path, sys.argv[2:])\n"
        "given = {'keygen': 0, 'encaps': 1, 'decaps': 2}[operation]\n"
        "kem = frodolab.reference.KEM('FrodoKEM-640-AES')\n"
        "result = getattr(kem, operation)(*(f.read_bytes() for f in files[:given]))\n"
        "[f.write_bytes(value) for f, value in zip(files[given:], [result] if given == 2 else result)]\n"
    )
    Path("frodo").chmod(0o755)
    report = frodolab.conform(command=f"{sys.executable} wrapper.py", count=1, skip="rejection")
    assert [suite for suite, status in statuses(report).items() if status == "passed"] == [
        *("keys", "ciphertexts", "decapsulation", "lengths", "independence")
    ]
