import functools
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from helpers import every_isa, flip, slow_unless

import frodolab
from frodolab.batch import overlapped
from frodolab.batch.threads import on_threads
from frodolab.program import executables
from frodolab.simd import isa

COUNT = 11  # one whole chunk, and a part of one


@functools.cache
def records(name):
    """The reference makes three, which then repeat so that neighbours differ."""
    oracle, made = frodolab.reference.KEM(name), []
    for number in range(3):
        seeds, coins = (bytes([number + 1]) * oracle.params.length(f"{each} coins") for each in ("keygen", "encaps"))
        pk, sk = oracle.keygen(seeds)
        ct, ss = oracle.encaps(pk, coins)
        invalid = flip(ct, 9)
        made.append((seeds, coins, pk, sk, ct, ss, invalid, oracle.decaps(sk, invalid)))
    return [list(column) for column in zip(*(made[i % 3] for i in range(COUNT)), strict=True)]


@every_isa
@pytest.mark.parametrize(
    "name",
    [
        "FrodoKEM-640-SHAKE",
        *(slow_unless(False, name) for name in ("eFrodoKEM-976-AES", "Round1-FrodoKEM-640-cSHAKE")),
    ],
)
def test_each_operation_equals_the_references(name, target):
    seeds, coins, pks, sks, cts, secrets, invalid, rejected = records(name)
    kem = frodolab.KEM(name, isa=target)
    assert kem.keygen_batch(COUNT, seeds) == (pks, sks)
    assert kem.encaps_each([kem.prepare(sks[0]), *map(bytearray, pks[1:])], iter(coins), 2) == (cts, secrets)
    assert (
        kem.decaps_each(sks, cts[:4] + invalid[4:9] + cts[9:], threads=3) == secrets[:4] + rejected[4:9] + secrets[9:]
    )


def test_without_coins_each_key_and_secret_is_new():
    kem = frodolab.KEM("FrodoKEM-640-SHAKE")
    pks, sks = kem.keygen_batch(COUNT)
    cts, secrets = kem.encaps_each(pks)
    assert len(set(pks)) == len(set(secrets)) == COUNT
    assert kem.decaps_each(sks, cts) == secrets
    assert (kem.keygen_batch(0), kem.encaps_each([]), kem.decaps_each([], [])) == (([], []), ([], []), [])


def test_a_bad_input_is_named_by_its_index():
    seeds, coins, pks, sks, cts, *_ = records("FrodoKEM-640-SHAKE")
    kem = frodolab.KEM("FrodoKEM-640-SHAKE")
    for call, message in (
        (lambda: kem.keygen_batch(3, [*seeds[:2], b""]), r"coins\[2\]"),
        (lambda: kem.keygen_batch(3, seeds), "each of the 3 keys, got 11"),
        (lambda: kem.encaps_each([pks[0], sks[1]]), r"pks\[1\]"),
        (lambda: kem.encaps_each(pks[0]), "a sequence of byte strings"),
        (lambda: kem.encaps_each(pks, coins[1:]), "each of the 11 ciphertexts"),
        (lambda: kem.decaps_each([*sks[:10], kem.prepare(pks[10])], cts), r"sks\[10\]"),
        (lambda: kem.decaps_each(sks, [*cts[:10], "text"]), r"cts\[10\]"),
        (lambda: kem.decaps_each(sks, cts[1:]), "sks has 11 and cts has 10"),
        (lambda: kem.decaps_each(sks, cts, threads=0), "threads"),
        (lambda: kem.keygen_batch(10**12), "GB"),
    ):
        with pytest.raises(frodolab.InputError, match=message):
            call()


def test_hashes_go_in_pairs_on_any_cpu(monkeypatch):
    name = "FrodoKEM-640-SHAKE"
    monkeypatch.setattr(overlapped, "goes_in_pairs", lambda _: True)
    executables.forget()
    seeds, coins, pks, sks, cts, secrets, invalid, rejected = records(name)
    kem = frodolab.KEM(name, isa=isa.resolve("portable"))
    assert (kem.keygen(seeds[0]), kem.encaps(pks[0], coins[0])) == ((pks[0], sks[0]), (cts[0], secrets[0]))
    assert (kem.decaps(sks[0], cts[0]), kem.decaps(sks[0], invalid[0])) == (secrets[0], rejected[0])
    executables.forget()


def test_a_key_that_was_prepared_for_another_set_is_refused_everywhere():
    aes, shake = frodolab.KEM("FrodoKEM-640-AES"), frodolab.KEM("FrodoKEM-640-SHAKE")
    pk, sk = map(aes.prepare, aes.keygen())
    ct, _ = aes.encaps(pk)
    calls = [
        lambda: shake.encaps_each([pk]),
        lambda: shake.encaps_each([sk]),
        lambda: shake.decaps_each([sk], [ct]),
        lambda: shake.encaps_batch(pk, 1),
        lambda: frodolab.reference.KEM("FrodoKEM-640-SHAKE").decaps(sk, ct),
    ]
    for call in calls:
        with pytest.raises(frodolab.InputError, match="was prepared for FrodoKEM-640-AES"):
            call()


def test_after_ctrl_c_the_threads_begin_no_further_part(monkeypatch):
    begun, interrupted = [], threading.Event()

    class Interrupted(ThreadPoolExecutor):
        def map(self, *arguments):
            super().map(*arguments)
            raise KeyboardInterrupt

        def shutdown(self, **options):
            interrupted.set()
            super().shutdown(**options)

    def work(part):
        begun.append(part)
        interrupted.wait()

    monkeypatch.setattr("frodolab.batch.threads.ThreadPoolExecutor", Interrupted)
    with pytest.raises(KeyboardInterrupt):
        on_threads(work, [slice(i, i + 1) for i in range(1000)], threads=2)
    assert len(begun) <= 2
