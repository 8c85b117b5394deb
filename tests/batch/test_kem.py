import hashlib
import multiprocessing
import os
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from helpers import check_first_record, every_isa, flip, kat_file, kat_records, python, slow_unless
from official import OFFICIAL

import frodolab
from frodolab import KEM, reference
from frodolab.program import memory
from frodolab.program.linker import Executable

both_kems = pytest.mark.parametrize("kind", [KEM, reference.KEM], ids=["fast", "reference"])


def first_record(name):
    """From the fast KEM, but only after it has matched the official digest."""
    [record] = kat_records(KEM(name), 1)
    assert hashlib.sha256(kat_file(name, [record])).hexdigest() == OFFICIAL[name].sha256_first_record
    return record["pk"], record["sk"], record["ct"], record["ss"]


def rejection(p, sk, ct):
    return hashlib.new(f"shake_{p.shake}", ct + sk[: p.len_sec]).digest(p.len_sec)


@pytest.mark.parametrize("name", OFFICIAL)
def test_the_official_files_of_100_records(name):
    kem = KEM(name)
    records = list(kat_records(kem, 100))
    assert hashlib.sha256(kat_file(name, records)).hexdigest() == OFFICIAL[name].sha256
    assert all(kem.decaps(record["sk"], record["ct"]) == record["ss"] for record in records)
    check_first_record(kem)


@every_isa
@pytest.mark.parametrize(
    "name",
    [
        "FrodoKEM-640-AES",
        slow_unless(False, "eFrodoKEM-976-SHAKE"),
        slow_unless(False, "FrodoKEM-1344-AES"),
        slow_unless(False, "Round1-FrodoKEM-976-cSHAKE"),
    ],
)
def test_every_instruction_set(target, name):
    check_first_record(KEM(name, isa=target))


@pytest.mark.parametrize(
    "spec",
    [
        "x64",
        "mixed",
        "transpose",
        "rwcf(panel=4)",
        "strassen(levels=2)",
        "tiled",
        "columns",
        "numpy",
        "inner-product",
        "row-by-chunk",
        "least-memory",
    ],
)
@pytest.mark.parametrize("name", ["eFrodoKEM-640-AES", slow_unless(False, "FrodoKEM-976-SHAKE")])
def test_every_strategy(spec, name):
    if spec in ("x64", "transpose", "columns", "inner-product") and name.endswith("SHAKE"):
        (pk, sk, ct, ss), kem = first_record(name), KEM(name, spec)
        with pytest.raises(frodolab.UnsupportedError, match="by columns"):
            kem.encaps(pk)
        assert kem.decaps(kem.prepare(sk), ct) == ss
    else:
        check_first_record(KEM(name, spec))


@pytest.mark.parametrize("name", ["FrodoKEM-640-AES", "eFrodoKEM-976-SHAKE", "FrodoKEM-1344-SHAKE"])
@pytest.mark.parametrize("count", [0, 1, 7, 9, 129])
def test_batches_prepared_keys_and_threads_equal_single_calls(name, count, rng):
    (pk, sk, _, _), kem = first_record(name), KEM(name)
    coins = [rng.bytes(kem.params.length("encaps coins")) for _ in range(count)]
    singles = [kem.encaps(pk, each) for each in coins]
    cts, secrets = [ct for ct, _ in singles], [ss for _, ss in singles]
    mixed = [flip(ct, int(rng.integers(8 * len(ct)))) if i % 3 == 1 else ct for i, ct in enumerate(cts)]
    expected = [rejection(kem.params, sk, ct) if i % 3 == 1 else secrets[i] for i, ct in enumerate(mixed)]
    assert [kem.decaps(sk, ct) for ct in mixed] == expected
    for public, secret in (
        (pk, sk),
        (kem.prepare(pk), kem.prepare(sk)),
        (kem.prepare(sk), kem.prepare(kem.prepare(sk))),
    ):
        for threads in (1, 3):
            assert kem.encaps_batch(public, count, coins=coins, threads=threads) == (cts, secrets)
            assert kem.decaps_batch(secret, iter(mixed), threads=threads) == expected


def refilled(items):
    buffer = bytearray(len(items[0]))
    for item in items:
        buffer[:] = item
        yield buffer


def test_a_batch_can_be_fed_from_one_buffer(rng):
    (pk, sk, _, _), kem = first_record("FrodoKEM-640-AES"), KEM("FrodoKEM-640-AES")
    coins = [rng.bytes(48) for _ in range(2)]
    cts, secrets = map(list, zip(*(reference.KEM(kem.params).encaps(pk, each) for each in coins), strict=True))
    assert kem.encaps_batch(pk, 2, coins=refilled(coins)) == (cts, secrets)
    assert kem.decaps_batch(sk, map(memoryview, refilled(cts))) == secrets


def test_default_coins_differ_within_and_between_calls():
    kem = KEM("FrodoKEM-640-AES")
    pk, sk = kem.keygen()
    cts, secrets = kem.encaps_batch(pk, 300)
    assert kem.decaps_batch(sk, cts) == secrets
    assert len({*secrets, kem.encaps(pk)[1], kem.encaps(pk)[1], pk, kem.keygen()[0]}) == 304


@both_kems
def test_a_change_that_leaves_mu_alone_is_rejected(kind):
    """The top bit of B'[0, 200], where column 200 of the transposed S is all even."""
    (_, sk, ct, _), kem = first_record("FrodoKEM-976-AES"), kind("FrodoKEM-976-AES")
    assert not (np.frombuffer(sk[24 + 15632 : -24], "<i2").reshape(8, 976)[:, 200] % 2).any()
    assert kem.decaps(sk, flip(ct, 16 * 200)) == rejection(kem.params, sk, flip(ct, 16 * 200))


@every_isa
@pytest.mark.parametrize("name", ["FrodoKEM-640-AES", slow_unless(False, "FrodoKEM-976-AES")])
def test_a_change_anywhere_is_rejected_with_s(target, name):
    (_, sk, ct, _), kem = first_record(name), KEM(name, isa=target)
    bits = {*range(40), *range(0, 8 * len(ct), 499), *range(8 * kem.params.len_c1 - 40, 8 * len(ct), 7)}
    invalid = [flip(ct, bit) for bit in sorted(bits)] + [bytes(len(ct))]
    assert kem.decaps_batch(sk, invalid) == [rejection(kem.params, sk, each) for each in invalid]


@both_kems
def test_any_buffer_at_any_address(kind):
    (_, sk, ct, ss), kem = first_record("FrodoKEM-640-AES"), kind("FrodoKEM-640-AES")
    strided = memoryview(bytes(byte for byte in ct for _ in range(2)))[::2]
    assert kem.decaps(memoryview(b"x" + sk)[1:], strided) == ss
    assert kem.decaps(KEM(kem.params).prepare(bytearray(sk)), bytearray(ct)) == ss
    assert KEM(kem.params).decaps_batch(sk, [strided, bytearray(ct), np.frombuffer(ct, np.uint16)]) == [ss] * 3


@pytest.mark.parametrize("name", ["FrodoKEM-640-AES", "eFrodoKEM-976-SHAKE"])
def test_dirty_workspaces_change_nothing_and_are_not_overrun(name, monkeypatch):
    run = Executable.run

    def guarded_run(executable, **addresses):
        workspace = memory.Workspace(executable._scratch_bytes + 64)
        workspace.bytes[:] = 0xFF
        memory.pool.append(workspace)
        run(executable, **addresses)
        assert memory.pool.pop() is workspace
        assert (workspace.bytes[-64:] == 0xFF).all()

    monkeypatch.setattr(Executable, "run", guarded_run)
    check_first_record(KEM(name))


@both_kems
def test_threads_can_share_one_object(kind):
    (_, sk, ct, ss), kem = first_record("FrodoKEM-640-SHAKE"), kind("FrodoKEM-640-SHAKE")
    key, repeats = KEM(kem.params).prepare(sk), 100 if kind is KEM else 1
    with ThreadPoolExecutor(4) as pool:
        secrets = list(pool.map(kem.decaps, [sk, key] * repeats, [ct, flip(ct, 9)] * repeats))
    assert secrets == [ss, rejection(kem.params, sk, flip(ct, 9))] * repeats


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_objects_survive_a_fork_after_threads():
    (pk, sk, ct, ss), kem = first_record("FrodoKEM-640-AES"), KEM("FrodoKEM-640-AES")
    key, context = kem.prepare(sk), multiprocessing.get_context("fork")
    kem.decaps_batch(key, [ct] * 32, threads=2)
    queue = context.Queue()

    def child():
        new_code = KEM(kem.params, "rwcf(panel=5)")
        queue.put((kem.decaps_batch(key, [ct] * 32, threads=2), new_code.decaps(sk, ct), kem.encaps(pk)[1]))

    process = context.Process(target=child, daemon=True)
    process.start()
    secrets, single, fresh = queue.get(timeout=120)
    assert (secrets, single) == ([ss] * 32, ss)
    assert fresh != kem.encaps(pk)[1]


def test_objects_survive_pickling_and_do_not_print_secrets():
    (_, sk, ct, ss), kem = first_record("FrodoKEM-640-AES"), KEM("FrodoKEM-640-AES", "strassen")
    kem, key = pickle.loads(pickle.dumps((kem, kem.prepare(sk))))
    assert kem.decaps(key, ct) == ss
    assert f"{key}" == repr(key) == "<prepared secret key for FrodoKEM-640-AES>"


def test_auto_stays_auto_in_a_pickle(tmp_path):
    (tmp_path / "kem.pickle").write_bytes(pickle.dumps(KEM("FrodoKEM-640-AES")))
    lesser_cpu = os.environ | {"NUMBA_CPU_NAME": "generic"}
    code = "import pickle; print(pickle.load(open('kem.pickle', 'rb')))"
    assert "isa='portable'" in python(code, lesser_cpu, cwd=tmp_path)
    assert "isa='portable'" in repr(pickle.loads(pickle.dumps(KEM("FrodoKEM-640-AES", isa="portable"))))


def test_wrong_lengths_name_the_set_and_the_index():
    (pk, sk, ct, _), kem = first_record("FrodoKEM-640-AES"), KEM("FrodoKEM-640-AES")
    for call, message in (
        (lambda: kem.encaps(bytes(15632)), "fits FrodoKEM-976-AES"),
        (lambda: kem.prepare(bytes(31296)), "sk must have 19888 .* fits FrodoKEM-976-AES"),
        (lambda: kem.keygen(bytes(48)), "fits eFrodoKEM-640-AES"),
        (lambda: kem.decaps(sk, ct[:-32]), "eFrodoKEM-640-AES. Salted"),
        (lambda: kem.decaps(pk, ct), "length of the pk"),
        (lambda: kem.decaps_batch(sk, [ct, ct, ct[:-32]]), r"cts\[2\] .* eFrodoKEM-640-AES"),
        (lambda: kem.decaps_batch(sk, ct), "sequence of byte strings"),
        (lambda: kem.encaps_batch(pk, 2, coins=[bytes(48), bytes(16)]), r"coins\[1\]"),
        (lambda: kem.encaps_batch(pk, 2, coins=[bytes(48)]), "each of the 2"),
        (lambda: kem.encaps_batch(pk, -1), "at least 0"),
        (lambda: kem.encaps_batch(pk, 10**12), "GB of memory"),
        (lambda: kem.encaps_batch(pk, 2, threads=0), "threads"),
        (lambda: kem.decaps(kem.prepare(pk), ct), "prepared public key"),
        (lambda: KEM("FrodoKEM-640-SHAKE").encaps(kem.prepare(pk)), "prepared for FrodoKEM-640-AES"),
    ):
        with pytest.raises(ValueError, match=message):
            call()


@pytest.mark.filterwarnings("error")
def test_an_ephemeral_key_warns_from_256_ciphertexts():
    (pk, sk, _, _), kem = first_record("eFrodoKEM-640-AES"), KEM("eFrodoKEM-640-AES")
    kem.encaps_batch(pk, 255)
    with pytest.warns(UserWarning, match="fewer than 256") as caught:
        cts, _ = kem.encaps_batch(pk, 256)
    assert caught[0].filename == __file__
    with pytest.warns(UserWarning, match="salted FrodoKEM-640-AES"):
        kem.decaps_batch(sk, cts)
