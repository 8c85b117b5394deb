"""Freivalds' test in Decaps: its soundness by itself, and in the KEM."""

import copy
import dataclasses
import hashlib
import itertools
import os
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from helpers import instruction_sets, reference_a, slow_unless
from official import OFFICIAL

import frodolab
from frodolab import KEM, reference
from frodolab.batch import projection
from frodolab.batch.projection import ProjectedTest
from frodolab.batch.writer import PublicKey, Setting, Writer
from frodolab.params import lookup
from frodolab.program.linker import link
from frodolab.program.memory import address
from frodolab.reference.drbg import record_coins, record_seeds
from frodolab.reference.functions import Functions, flipped
from frodolab.simd.isa import resolve
from frodolab.strategies.auto import candidates, tuned_winners
from frodolab.strategies.problem import Problem
from frodolab.strategies.registry import parse

NAME = "FrodoKEM-640-AES"
SMALL = dataclasses.replace(lookup(NAME), n=264)  # just above 2t, and no multiple of a vector


def packed(p, matrices):
    bits = np.unpackbits(matrices.astype(">u2").view(np.uint8).reshape(len(matrices), -1, 2), axis=2)
    return np.packbits(bits[:, :, 16 - p.D :].reshape(len(matrices), -1), axis=1)


def projection_of(a, bits):
    """AR above R', by numpy."""
    r = np.vstack([bits, np.eye(bits.shape[1])])
    return np.vstack([a.astype(float) @ r % 2**16, bits]).astype(np.uint16)


class Judge:
    """The test alone, on `count` copies of one S' and E'. A change of B' thus cannot change mu."""

    def __init__(self, p, count, rng, isa=None):
        w = Writer(Setting(p, parse("freivalds"), isa or resolve()))
        program, everyone = w.program, slice(0, count)
        r, c = program.operand("r", count, 16 * p.n + 64), program.operand("c", count, p.len_c1 + p.len_c2, 1)
        k, s, mu = (w.operand(name, count, "ss") for name in ("k", "s", "mu"))
        test = ProjectedTest(w, PublicKey(None, program.operand("BT", 8, p.n), None), count)
        test.add(everyone, r, c)
        test.multiply(mu)
        test.reject_invalid(everyone, k, s, c)
        self.p, self.count, self.linked = p, count, link(program)
        self.a, self.words = rng.integers(0, p.q, (p.n, p.n)), rng.integers(0, 2**16, r.cols, np.uint16)
        samples = np.array(list(map(Functions(p).sample, self.words.tolist())))
        (Sp, Ep), self.C = samples[:-64].reshape(2, 8, p.n), samples[-64:]
        self.Bp = Sp @ self.a + Ep

    def passes(self, bits, differences):
        """Whether each of B' + difference passes with this R'."""
        p, count, matrix = self.p, self.count, projection_of(self.a, bits)
        form, found = self.linked.packing(matrix) if self.linked.packing else matrix, []
        for start in range(0, len(differences), count):
            some = np.resize(differences[start : start + count], (count, 8, p.n))
            c = np.hstack([packed(p, (self.Bp + some) % p.q), packed(p, np.tile(self.C % p.q, (count, 1)))])
            k, zeros = np.ones((count, p.len_sec), np.uint8), np.zeros(max(count * p.len_sec, 16 * p.n), np.uint8)
            arrays = {"r": np.tile(self.words, (count, 1)), "c": c, "k": k, "projection": matrix, "packed": form}
            arrays |= dict.fromkeys(["s", "mu", "BT"], zeros)
            self.linked.run(**{name: address(array) for name, array in arrays.items()})
            found += k.all(axis=1).tolist()
        return np.array(found[: len(differences)])


def differences(p, *entries):
    """One difference for each dictionary, which maps rows and columns to values."""
    found = np.zeros((len(entries), 8, p.n), int)
    for matrix, each in zip(found, entries, strict=True):
        for place, value in each.items():
            matrix[place] = value
    return found


@pytest.mark.parametrize("name", [NAME, "FrodoKEM-976-AES"])  # q = 2^15 and 2^16
def test_of_all_projections_no_more_accept_a_wrong_b_than_the_bound_allows(name, monkeypatch, rng):
    n, t = 6, 3
    monkeypatch.setattr(projection, "width", lambda p: t)
    p = dataclasses.replace(lookup(name), n=n)
    top, pairs = p.q // 2, list(itertools.combinations(range(n), 2))
    single = [{(row, i): value} for row in (0, 7) for i in range(n) for value in (1, top)]
    cancelling = [{(3, i): value, (3, j): -value} for i, j in pairs for value in (1, top)]
    across_rows = [{(1, i): 1, (2, i): -1} for i in range(n)]
    wrong = differences(p, {}, *single, *cancelling, *across_rows)
    judge = Judge(p, len(wrong), rng)
    every_r = np.reshape(list(itertools.product((0, 1), repeat=(n - t) * t)), (-1, n - t, t))
    right, *accepted = sum(judge.passes(bits, wrong).astype(int) for bits in every_r)
    assert right == len(every_r)
    assert max(accepted) == len(every_r) // 2**t  # the bound holds, and is tight


@pytest.mark.parametrize(
    ("p", "count", "target"),
    [
        (lookup(NAME), 32, resolve()),
        (SMALL, 1, resolve()),
        *(slow_unless(False, lookup(f"FrodoKEM-{n}-AES"), 128, resolve()) for n in (976, 1344)),
        *(slow_unless(False, SMALL, 5, target) for target in instruction_sets().values()),
    ],
)
def test_every_row_and_column_and_both_parts_of_the_projection_count(p, count, target, rng):
    judge, t = Judge(p, count, rng, target), 8 * p.len_sec
    bits, top = rng.integers(0, 2, (p.n - t, t)), p.q // 2
    # A difference in one of the last t columns shows in only one entry of the projected difference.
    one_entry = differences(p, *({(row, p.n - t + j): top} for row in range(8) for j in range(t)))
    under_the_bits = differences(p, *({(i % 8, i): top} for i in range(p.n - t)))
    cancelling = differences(p, *({(i % 8, i): 1, (i % 8, i + 1): -1} for i in range(0, p.n - 1, 7)))
    forged = differences(p, *({(5, i): 1} for i in range(0, p.n - t, 16)))
    forged[:, 5, -t:] = -bits[::16]  # which only someone who knows R can do
    assert judge.passes(bits, differences(p, {})).all()
    assert not judge.passes(bits, np.vstack([one_entry, under_the_bits, cancelling])).any()
    assert judge.passes(bits, forged).all()


@pytest.mark.parametrize(("n", "t"), [(640, 128), slow_unless(False, 976, 192), slow_unless(False, 1344, 256)])
def test_the_projection_is_a_times_the_bits_of_shake256_of_a_fresh_seed(n, t, monkeypatch):
    kem, asked = KEM(f"FrodoKEM-{n}-AES", "freivalds"), []
    pk, sk = kem.keygen(bytes(kem.params.length("keygen coins")))
    monkeypatch.setattr(os, "urandom", lambda length: asked.append(length) or bytes(range(length)))
    words = np.frombuffer(hashlib.shake_256(bytes(range(32))).digest((n - t) * t // 8), "<u2").reshape(-1, 1, t)
    bits = (words >> np.arange(16).reshape(16, 1) & 1).reshape(n - t, t)
    a = np.array(Functions(kem.params).gen(pk[:16]))
    assert not ((kem.prepare(sk)._secret.words - projection_of(a, bits)) & (kem.params.q - 1)).any()
    assert asked == [32]


def rejection(p, sk, ct):
    return hashlib.new(f"shake_{p.shake}", ct + sk[: p.len_sec]).digest(p.len_sec)


@pytest.fixture(scope="module")
def small():
    """A secret key, and three ciphertexts with their secrets, from the reference."""
    oracle = reference.KEM(SMALL)
    pk, sk = oracle.keygen(bytes(SMALL.length("keygen coins")))
    made = [oracle.encaps(pk, bytes([i]) * SMALL.length("encaps coins")) for i in range(3)]
    return sk, [ct for ct, _ in made], [ss for _, ss in made]


@pytest.mark.parametrize("name", [slow_unless("640-AES" in name, name) for name in OFFICIAL])
def test_the_official_records_and_rejections(name):
    kem = KEM(name, "freivalds")
    records, exact = [record_coins(kem.params, seed) for seed in itertools.islice(record_seeds(), 100)], KEM(name)
    for number, (keygen_coins, coins) in enumerate(records):  # test_kem.py holds `exact` to the official files
        pk, sk = exact.keygen(keygen_coins)
        (ct, ss), key = exact.encaps(pk, coins), kem.prepare(sk)
        assert kem.decaps(key, ct) == ss
        for bit, secret in OFFICIAL[name].rejections.items() if number == 0 else ():
            assert kem.decaps(key, flipped(ct, bit)).hex() == secret
            assert kem.decaps_batch(key, [ct, flipped(ct, bit)]) == [ss, bytes.fromhex(secret)]


@pytest.mark.parametrize("name", [NAME, *(slow_unless(False, f"Round1-FrodoKEM-{n}-AES") for n in (640, 976))])
@pytest.mark.slow
def test_it_passes_every_conformance_suite(name):
    class Prepared:
        kem = KEM(name, "freivalds")
        keygen, encaps = kem.keygen, kem.encaps

        def decaps(self, sk, ct):
            return self.kem.decaps(self.kem.prepare(sk) if len(sk) == self.kem.params.length("sk") else sk, ct)

    assert frodolab.conform(Prepared(), name, count=4)


def test_the_worst_differences_are_rejected_where_they_leave_mu_alone():
    kem = KEM("FrodoKEM-976-AES", "freivalds")
    p, (pk, sk) = kem.params, kem.keygen(bytes(kem.params.length("keygen coins")))
    ct, ss = kem.encaps(pk, bytes(p.length("encaps coins")))
    ST = np.frombuffer(sk[p.len_sec + len(pk) : -p.len_sec], "<i2").reshape(8, p.n)
    even = np.flatnonzero(~(ST % 2).any(axis=0))
    top_bits = [{(2, i): 2**15} for i in even] + [{(2, even[0]): 2**15, (2, even[1]): 2**15}]
    small = [{(7, 0): 1}, {(0, p.n - 1): -1}, {(4, 9): 1, (4, 10): -1}]  # far below what Decode rounds away
    Bp = np.frombuffer(ct[: p.len_c1], ">u2").reshape(8, p.n)
    wrong = differences(p, *top_bits, *small)
    assert np.abs(((wrong @ ST.T) + 2**15) % 2**16 - 2**15).max() <= 24
    invalid = [row.tobytes() + ct[p.len_c1 :] for row in packed(p, (Bp + wrong) % p.q)]
    expected, key = [ss, *(rejection(p, sk, each) for each in invalid)], kem.prepare(sk)
    assert kem.decaps_batch(key, [ct, *invalid]) == expected
    assert [kem.decaps(key, each) for each in (ct, *invalid)] == expected


@pytest.mark.parametrize("leaf", ["auto", "rwcf", "strassen(leaf=tiled)", slow_unless(False, "numpy")])
@pytest.mark.parametrize(("count", "threads"), [(1, 1), (5, 1), (40, 1), slow_unless(False, 150, 2)])
def test_batches_from_bytes_and_from_a_prepared_key(small, leaf, count, threads):
    (sk, cts, secrets), kem = small, KEM(SMALL, f"freivalds(leaf={leaf})")
    cts, secrets = (cts * count)[:count], (secrets * count)[:count]
    for i, bit in zip(range(1, count, 3), itertools.cycle([14, 8 * SMALL.len_c1 + 14]), strict=False):  # in B', in C
        cts[i] = flipped(cts[i], bit)
        secrets[i] = rejection(SMALL, sk, cts[i])
    for key in (sk, kem.prepare(sk)):
        assert kem.decaps_batch(key, cts, threads=threads) == secrets


@pytest.fixture
def seeds(monkeypatch):
    """The seed of each projection that is made."""
    drawn, draw = [], os.urandom
    monkeypatch.setattr(os, "urandom", lambda length: drawn.append(draw(length)) or drawn[-1])
    return drawn


@pytest.mark.parametrize(("count", "threads", "made"), [(31, 1, 0), (16, 2, 0), (32, 1, 1), (40, 2, 1)])
def test_a_batch_from_bytes_makes_one_projection_if_it_is_large_enough(small, seeds, count, threads, made):
    sk, cts, secrets = small
    assert KEM(SMALL, "freivalds").decaps_batch(sk, cts[:1] * count, threads=threads) == secrets[:1] * count
    assert len(seeds) == made


def test_only_a_prepared_secret_key_has_one_and_each_has_its_own(small, seeds):
    sk, cts, _ = small
    kem, pk = KEM(SMALL, "freivalds"), sk[16 : 16 + SMALL.length("pk")]
    kem.encaps_batch(kem.prepare(pk), 3, coins=[bytes(48)] * 3)
    KEM(SMALL).decaps(KEM(SMALL).prepare(sk), cts[0])
    assert seeds == []
    first, second = kem.prepare(sk), kem.prepare(sk)
    kem.decaps_batch(first, cts)
    assert len(seeds) == 2
    assert not np.array_equal(first._secret.words, second._secret.words)


def test_it_is_never_pickled_or_copied(small):
    sk, cts, secrets = small
    kem = pickle.loads(pickle.dumps(KEM(SMALL, "freivalds")))
    key = kem.prepare(sk)
    assert key._secret.words[0].tobytes() not in pickle.dumps(key)
    for other in (pickle.loads(pickle.dumps(key)), copy.copy(key), copy.deepcopy(key)):
        assert kem.decaps_batch(other, cts) == secrets
        assert not np.array_equal(other._secret.words, key._secret.words)


def test_threads_can_give_one_to_a_key_that_another_strategy_prepared(small):
    sk, cts, secrets = small
    kem, key = KEM(SMALL, "freivalds"), KEM(SMALL, "rwcf").prepare(sk)
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(lambda _: kem.decaps_batch(key, cts), range(16))) == [secrets] * 16
    assert KEM(SMALL, "tiled").decaps_batch(key, cts) == secrets


def test_a_set_below_twice_the_width_computes_the_product(seeds):
    p = dataclasses.replace(SMALL, n=248)
    kem, (pk, sk) = KEM(p, "freivalds"), reference.KEM(p).keygen(bytes(64))
    ct, ss = reference.KEM(p).encaps(pk, bytes(48))
    assert kem.decaps(kem.prepare(sk), ct) == ss
    assert seeds == []


def test_a_leaf_that_cannot_take_wide_factors_is_refused():
    @frodolab.strategy(small_s=True)
    def only_samples(out, x, y):
        out += x @ y

    with pytest.raises(frodolab.UnsupportedError, match="freivalds needs a leaf for the product"):
        KEM(SMALL, "freivalds(leaf=only_samples)")


def test_a_leaf_that_is_wrong_only_on_the_projection_s_products_gets_no_key():
    @frodolab.strategy
    def only_square(out, x, y):
        if y.shape[1] != 128:  # it would let every B' through
            out += x @ y

    KEM(SMALL, "only_square")
    with pytest.raises(frodolab.CheckError, match="only_square"):
        KEM(SMALL, "freivalds(leaf=only_square)")


@pytest.mark.parametrize("spec", ["strassen(leaf=freivalds)", "freivalds(leaf=freivalds)", "freivalds(t=8)"])
def test_it_is_no_leaf_and_has_no_option_for_its_width(spec):
    with pytest.raises(frodolab.InputError):
        parse(spec)


def test_auto_never_takes_it_even_from_a_tuning_file(tuning_file):
    problem = Problem(resolve(), "sa", "stored", 1024, 640, 640, prepared=True)
    assert not any(part.projects for each in candidates.for_tune(problem) for part in each.parts())
    tuned_winners.store(tuned_winners.Winner(resolve().name, "sa", "stored", 640, 8, "freivalds(leaf=rwcf)"))
    with pytest.warns(UserWarning, match="cannot be used"):
        assert not frodolab.plan(np.zeros((8, 640), int), reference_a(NAME)).strategy.projects
