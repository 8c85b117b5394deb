"""This module implements FrodoKEM of NIST Round 1, as submitted in December 2017 and as revised in March 2018.

Every hash is cSHAKE, with a customisation number of its own for domain separation. There is no pkh and no salt, and a
ciphertext ends with the hash d. The line numbers are those of the lines that do the same job in `kem.py`.
"""

from frodolab.params import LEN_SEED_A, NBAR
from frodolab.reference.functions import Functions, split
from frodolab.reference.kem import Values
from frodolab.reference.matrices import add, subtract, transpose


def _words(f: Functions, seedSE: bytes, first: int, *entries: int) -> list[int]:
    """Return the random words from which matrices with these numbers of entries are sampled.

    All come from the cSHAKE stream with customisation `first`. In the version of 2017, each matrix has a stream of its
    own instead, numbered from `first` upwards.
    """
    if not f.p.of_2017:
        return f.words(f.cshake(seedSE, first, 2 * sum(entries)))
    return [word for i, count in enumerate(entries) for word in f.words(f.cshake(seedSE, first + i, 2 * count))]


def keygen(f: Functions, coins: bytes) -> Values:
    """Run Round 1's KeyGen, and return all its variables by name, including `pk` and `sk`."""
    p, n, q = f.p, f.p.n, f.p.q
    s, seedSE, z = split(coins, p.len_sec, p.len_se)  # line 1
    seedA = f.cshake(z, 0, LEN_SEED_A)  # line 2
    A = f.gen(seedA)  # line 3
    r = _words(f, seedSE, 1, n * NBAR, n * NBAR)  # line 4
    ST = f.sample_matrix(r[: n * NBAR], n)  # line 5
    E = f.sample_matrix(r[n * NBAR :], NBAR)  # line 6
    B = add(f.multiply(A, transpose(ST)), E, q)  # line 7
    b = f.pack(B)  # line 8
    pk = seedA + b  # line 10
    sk = s + pk + f.store_secret(ST)  # line 10
    return locals()


def _encrypt(f: Functions, pk: bytes, mu: bytes) -> Values:
    """Run the encryption that Encaps does and Decaps repeats, and return its variables. Line numbers are of Encaps."""
    p, n, q = f.p, f.p.n, f.p.q
    seedA, b = split(pk, LEN_SEED_A)
    derived = f.cshake(pk + mu, 3 if p.of_2017 else 2, p.len_se + 2 * p.len_sec)  # line 3
    seedSE, k, d = split(derived, p.len_se, p.len_sec)
    r = _words(f, seedSE, 4 if p.of_2017 else 3, NBAR * n, NBAR * n, NBAR * NBAR)  # line 4
    Sp = f.sample_matrix(r[: NBAR * n], n)  # line 5
    Ep = f.sample_matrix(r[NBAR * n : 2 * NBAR * n], n)  # line 6
    A = f.gen(seedA)  # line 7
    Bp = add(f.multiply(Sp, A), Ep, q)  # line 8
    Epp = f.sample_matrix(r[2 * NBAR * n :], NBAR)  # line 10
    B = f.unpack(b, NBAR)  # line 11
    V = add(f.multiply(Sp, B), Epp, q)  # line 12
    C = add(V, f.encode(mu), q)  # line 13
    return locals()


def encaps(f: Functions, pk: bytes, coins: bytes) -> Values:
    """Run Round 1's Encaps, and return all its variables by name, including `ct` and `ss`."""
    made = _encrypt(f, pk, mu=coins)
    c1 = f.pack(made["Bp"])  # line 9
    c2 = f.pack(made["C"])  # line 14
    ct = c1 + c2 + made["d"]  # line 16
    ss = f.cshake(c1 + c2 + made["k"] + made["d"], 7 if f.p.of_2017 else 4, f.p.len_sec)  # line 15
    return made | locals()


def decaps(f: Functions, sk: bytes, ct: bytes) -> Values:
    """Run Round 1's Decaps, and return all its variables by name, including `ss`."""
    p, n, q = f.p, f.p.n, f.p.q
    s, pk, secret = split(sk, p.len_sec, p.length("pk"))
    c1, c2, d = split(ct, p.len_c1, p.len_c2)
    ST = f.load_secret(secret)
    Bp = f.unpack(c1, n)  # line 1
    C = f.unpack(c2, NBAR)  # line 2
    M = subtract(C, f.multiply(Bp, transpose(ST)), q)  # line 3
    mu = f.decode(M)  # line 4
    again = _encrypt(f, pk, mu)  # lines 5 to 14
    Bpp, Cp, dp = again["Bp"], again["C"], again["d"]
    accepted = Bp == Bpp and Cp == C and d == dp  # line 15
    kbar = again["k"] if accepted else s  # line 15
    ss = f.cshake(c1 + c2 + kbar + dp, 7 if p.of_2017 else 4, p.len_sec)  # line 16: d', not the d that was received
    return again | locals()
