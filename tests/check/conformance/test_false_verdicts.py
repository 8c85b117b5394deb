"""Faulty targets that look right at first sight must not pass, and correct ones with unusual habits must."""

import errno
import hashlib
import json
import os
import random
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from borrowed import build, needs_gcc
from helpers import cli, slow_unless

import frodolab
from frodolab.check.conformance import runner, suites
from frodolab.errors import InputError

SALTED, EPHEMERAL = "FrodoKEM-640-AES", "eFrodoKEM-640-AES"


@pytest.fixture(autouse=True)
def without_rejection_cases(monkeypatch):
    monkeypatch.setattr(suites.kem, "rejection", lambda *_: [])


def only(*names):
    return [suite for suite in runner._SUITE_NAMES if suite not in names]


def result(suite, target, params=SALTED, **options):
    report = frodolab.conform(target, params, count=1, skip=only(suite), **options)
    return next(each for each in report.results if each.suite in (suite, "identity"))


class Target:
    def __init__(self, name=SALTED):
        self.kem = frodolab.KEM(name, "tiled")

    def keygen(self):
        return self.kem.keygen()

    def encaps(self, pk):
        return self.kem.encaps(pk)

    def decaps(self, sk, ct):
        return self.kem.decaps(sk, ct)


def target(**methods):
    return type("Mine", (Target,), methods)


def with_fresh(coins, start, stop):
    return coins and coins[:start] + os.urandom(stop - start) + coins[stop:]


def redrawing(in_keygen=(0, 0), in_encaps=(0, 0)):
    return target(
        keygen=lambda self, coins=None: self.kem.keygen(with_fresh(coins, *in_keygen)),
        encaps=lambda self, pk, coins=None: self.kem.encaps(pk, with_fresh(coins, *in_encaps)),
    )


@pytest.mark.parametrize(
    ("kind", "changed"),
    [
        (redrawing((0, 16)), "s"),
        (redrawing((40, 48)), "S"),
        (redrawing((48, 64)), "seedA"),
        (redrawing((0, 64)), "s and seedA and S"),
        (redrawing(in_encaps=(16, 48)), "the salt"),
        (redrawing(in_encaps=(0, 48)), "mu and the salt"),
        (redrawing((0, 64), (8, 48)), "s and seedA and S and mu and the salt"),
    ],
)
def test_a_target_that_uses_some_coins_must_use_all(kind, changed):
    found = result("kat", kind)
    assert found.status == "failed"
    assert found.detail.endswith(f"only some of its coins: with the same coins, it changes {changed}")


def test_a_target_may_ignore_all_coins():
    assert result("kat", redrawing((0, 64), (0, 48))).status == "not run"


def test_an_operation_that_takes_coins_is_checked_although_the_other_takes_none():
    assert result("kat", target(keygen=lambda self, coins=None: self.kem.keygen(coins))).status == "passed"
    backwards = target(encaps=lambda self, pk, coins=None: self.kem.encaps(pk, coins and coins[::-1]))
    assert result("kat", backwards).status == "failed"


def drawing(keygen=lambda r: r[:64], encaps=lambda r: r[:48]):
    return target(
        keygen=lambda self: self.kem.keygen(keygen(os.urandom(64))),
        encaps=lambda self, pk: self.kem.encaps(pk, encaps(os.urandom(64))),
    )


def seeded(seed):
    """Return a target that draws from a generator of its own, and seeds it with what `seed` returns."""

    class Seeded(Target):
        def __init__(self, name=SALTED):
            super().__init__(name)
            self.random = random.Random(seed())

        def keygen(self):
            return self.kem.keygen(self.random.randbytes(64))

    return Seeded


class Stale(Target):
    def keygen(self):
        self.coins = os.urandom(64)
        return self.kem.keygen(self.coins)

    def encaps(self, pk):
        return self.kem.encaps(pk, os.urandom(16) + self.coins[16:48] if self.leaks_seed else self.coins[:48])

    leaks_seed = False


@pytest.mark.parametrize(
    ("kind", "detail"),
    [
        (drawing(encaps=lambda r: r[:16] + r[:32]), "the salt repeats bytes of mu"),
        (drawing(encaps=lambda r: r[:16] + r[7:39]), "the salt repeats bytes of mu"),
        (drawing(encaps=lambda r: r[:32] + r[16:32]), "the salt repeats bytes of itself"),
        (drawing(keygen=lambda r: r[:48] + r[:16]), "z repeats bytes of s"),
        (drawing(keygen=lambda r: r[:16] * 3 + r[48:]), "seedSE repeats bytes of s"),
        (drawing(keygen=lambda r: hashlib.shake_128(r[48:]).digest(16) + r[16:]), "seedA repeats bytes of s"),
        (Stale, "mu repeats bytes of s"),
        (type("Leaky", (Stale,), {"leaks_seed": True}), "seedSE repeats bytes of the salt"),
        (seeded(lambda: 0), "s repeats bytes of s from another start of the target"),
    ],
)
def test_values_that_should_be_independent_must_be(kind, detail):
    found = result("independence", kind)
    assert (found.status, found.detail) == ("failed", detail)


@pytest.mark.parametrize("made", [False, True])
def test_a_generator_that_was_seeded_before_the_fork_is_no_fault(made):
    kind = seeded(lambda: os.urandom(32))
    assert result("independence", kind() if made else kind).status == "passed"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("source", "status"), [("random.Random()", "passed"), ("random.Random(1)", "failed"), ("random", "failed")]
)
def test_a_file_is_loaded_anew_for_each_start(source, status):
    Path("mine.py").write_text(
        f"import random, frodolab\nrandom.seed(1)\nsource, kem = {source}, frodolab.KEM({SALTED!r}, 'tiled')\n"
        "class Mine:\n    keygen = lambda _: kem.keygen(source.randbytes(64))\n"
        "    encaps, decaps = kem.encaps, kem.decaps\nmine = Mine()"
    )
    assert result("independence", "mine.py:mine").status == status


@pytest.mark.parametrize(
    ("operation", "suite"),
    [("keygen", "keys"), slow_unless(False, "encaps", "ciphertexts"), slow_unless(False, "decaps", "decapsulation")],
)
def test_a_missing_operation_passes_only_if_its_suites_are_skipped(operation, suite):
    kind = target(**{operation: None, "other_name": getattr(Target, operation)})
    with pytest.raises(InputError, match=f"(?i)lacks {operation}.*other_name.*--skip {suite}"):
        frodolab.conform(kind, SALTED, count=1, skip=["lengths", "threads"])
    assert frodolab.conform(kind, SALTED, count=1, skip=[suite, "lengths", "threads"])


def test_an_object_without_any_operation_has_its_methods_listed():
    with pytest.raises(InputError, match="Its methods are dec, enc"):
        frodolab.conform(lambda _: type("Mine", (), {"enc": print, "dec": print})(), SALTED)


@needs_gcc
@pytest.mark.parametrize("static", [False, True])
def test_a_library_without_known_names_has_its_symbols_listed(static):
    library = build(["my_keypair", "my_enc", "my_dec"], static=static)
    assert "It has my_dec, my_enc, my_keypair." in cli("conform", library, status=2).stderr


def generating(draw, **default):
    def keygen(self, rng):
        return self.kem.keygen(draw(rng, 16) + draw(rng, 48))

    def encaps(self, pk, *, rng):
        return self.kem.encaps(pk, draw(rng, 48))

    keygen.__defaults__, encaps.__kwdefaults__ = tuple(default.values()), default
    return target(keygen=keygen, encaps=encaps)


@pytest.mark.parametrize(
    ("kind", "kat"),
    [
        (generating(lambda rng, n: rng(n), rng=os.urandom), "passed"),
        (generating(lambda rng, n: rng(n)), "passed"),
        (generating(lambda rng, n: (rng or random).randbytes(n), rng=None), "passed"),
        (generating(lambda rng, n: rng.read(n)), "passed"),
        (generating(lambda rng, n: rng.getrandbits(8 * n).to_bytes(n)), "not run"),
        (generating(lambda rng, n: np.random.default_rng(rng).bytes(n), rng=None), "not run"),
        (target(keygen=lambda self, verbose=False, seed=None: self.kem.keygen(seed)), "passed"),
    ],
)
def test_a_target_may_take_a_generator(kind, kat):
    report = frodolab.conform(kind, SALTED, count=1, skip=only("kat", "ciphertexts"))
    assert report.passed
    assert report.results[0].status == kat


@pytest.mark.slow
def test_a_program_may_crash_when_its_coins_run_out():
    Path("program.py").write_text(
        "import sys, frodolab\nkem = frodolab.KEM('eFrodoKEM-976-AES', 'tiled')\nfor line in sys.stdin:\n"
        "    request, *words = line.split()\n    values = [bytes.fromhex(word) for word in words[1:]]\n"
        "    if len(values) != {'keygen': 1, 'encaps': 2, 'decaps': 2}.get(request):\n"
        "        print('ok mine' if request == 'sets' else 'unsupported', flush=True)\n"
        "    else:\n        print('ok', *(each.hex() for each in getattr(kem, request)(*values)), flush=True)\n"
    )
    assert result("kat", None, None, command=f"{sys.executable} program.py").status == "passed"


def offering(names):
    return lambda name: Target(names[name])


@pytest.mark.parametrize("wanted", [False, True])
@pytest.mark.parametrize("actual", [EPHEMERAL, "Round1-FrodoKEM-640-AES"])
def test_a_set_may_go_by_its_older_name(actual, wanted):
    names = {SALTED: actual, "FrodoKEM-640-SHAKE": "eFrodoKEM-640-SHAKE"}
    report = frodolab.conform(offering(names), actual if wanted else None, count=1, skip=only("ciphertexts"))
    assert report.passed
    assert report.results[0].params == actual
    assert f"Note: The target calls {actual} by its older name, {SALTED}" in str(report)


def test_the_older_name_is_wrong_where_the_salted_set_is_meant():
    assert "salted against ephemeral" in result("keys", offering({SALTED: EPHEMERAL})).cause
    both = offering({SALTED: EPHEMERAL, EPHEMERAL: EPHEMERAL, "FrodoKEM-640-SHAKE": "FrodoKEM-640-SHAKE"})
    assert not frodolab.conform(both, count=1, skip=only("ciphertexts"))


def test_a_folder_that_cannot_be_written_does_not_cost_the_verdict(monkeypatch):
    def refuse(*_):
        raise OSError(errno.EROFS, os.strerror(errno.EROFS))

    monkeypatch.setattr(runner.folders, "write", refuse)
    Path("mine.py").write_text("import frodolab\nclass Mine(frodolab.KEM):\n    decaps = lambda *_: bytes(16)")
    skips = [f"--skip={suite}" for suite in only("decapsulation")]
    report = json.loads(cli("conform", "mine.py:Mine", "--params", SALTED, "--json", *skips, status=1).stdout)
    assert [each["file"] for each in report["results"] if each["status"] == "failed"] == [None]
    assert os.strerror(errno.EROFS) in report["notes"][0]


@pytest.mark.slow
@needs_gcc
@pytest.mark.parametrize("static", [False, True])
def test_a_full_temporary_folder_gives_a_message(static):
    library = build(flags=["-DDRAWS"], static=static)
    command = f"ulimit -f 0; {sys.executable} -m frodolab conform {library} --count 1"
    done = subprocess.run(command, shell=True, capture_output=True, text=True, check=False)
    assert (done.returncode, "Traceback" in done.stderr) == (2, False)
    assert "Cannot write to the temporary folder" in done.stderr
