"""This module implements KeyGen, Encaps and Decaps, with one line of code for each line of the specification.

The line numbers are those of Algorithms 1 to 3 in "Accelerating FrodoKEM in Hardware" (Deshpande, Longa and Szefer),
where mu is called u and lengths are in bits. A line without a number takes the input apart.

The three algorithms return all their variables, so that a trace needs no second copy of them. `Sp` is S', `Epp` is
E'', `ST` is the transpose of S, and so on.
"""

from typing import Any

from frodolab.params import LEN_SEED_A, NBAR
from frodolab.reference.functions import Functions, split
from frodolab.reference.matrices import add, subtract, transpose

Values = dict[str, Any]


def keygen(f: Functions, coins: bytes) -> Values:
    """Run KeyGen (Algorithm 1), and return all its variables by name, including `pk` and `sk`."""
    p, n, q = f.p, f.p.n, f.p.q
    s, seedSE, z = split(coins, p.len_sec, p.len_se)  # line 1
    seedA = f.shake(z, LEN_SEED_A)  # line 2
    A = f.gen(seedA)  # line 3
    r = f.words(f.shake(b"\x5f" + seedSE, 2 * (2 * n * NBAR)))  # line 4
    ST = f.sample_matrix(r[: n * NBAR], n)  # line 5
    E = f.sample_matrix(r[n * NBAR :], NBAR)  # line 6
    B = add(f.multiply(A, transpose(ST)), E, q)  # line 7
    b = f.pack(B)  # line 8
    pkh = f.shake(seedA + b, p.len_sec)  # line 9
    pk, sk = seedA + b, s + seedA + b + f.store_secret(ST) + pkh  # line 10
    return locals()


def encaps(f: Functions, pk: bytes, coins: bytes) -> Values:
    """Run Encaps (Algorithm 2), and return all its variables by name, including `ct` and `ss`."""
    p, n, q = f.p, f.p.n, f.p.q
    seedA, b = split(pk, LEN_SEED_A)
    mu, salt = split(coins, p.len_sec)  # line 1
    pkh = f.shake(pk, p.len_sec)  # line 2
    seedSE, k = split(f.shake(pkh + mu + salt, p.len_se + p.len_sec), p.len_se)  # line 3
    r = f.words(f.shake(b"\x96" + seedSE, 2 * (2 * NBAR * n + NBAR * NBAR)))  # line 4
    Sp = f.sample_matrix(r[: NBAR * n], n)  # line 5
    Ep = f.sample_matrix(r[NBAR * n : 2 * NBAR * n], n)  # line 6
    A = f.gen(seedA)  # line 7
    Bp = add(f.multiply(Sp, A), Ep, q)  # line 8
    c1 = f.pack(Bp)  # line 9
    Epp = f.sample_matrix(r[2 * NBAR * n :], NBAR)  # line 10
    B = f.unpack(b, NBAR)  # line 11
    V = add(f.multiply(Sp, B), Epp, q)  # line 12
    C = add(V, f.encode(mu), q)  # line 13
    c2 = f.pack(C)  # line 14
    ss = f.shake(c1 + c2 + salt + k, p.len_sec)  # line 15
    ct = c1 + c2 + salt  # line 16
    return locals()


def decaps(f: Functions, sk: bytes, ct: bytes) -> Values:
    """Run Decaps (Algorithm 3), and return all its variables by name, including `ss`."""
    p, n, q = f.p, f.p.n, f.p.q
    s, seedA, b, secret, pkh = split(sk, p.len_sec, LEN_SEED_A, p.len_c1, 2 * n * NBAR)
    c1, c2, salt = split(ct, p.len_c1, p.len_c2)
    ST = f.load_secret(secret)
    Bp = f.unpack(c1, n)  # line 1
    C = f.unpack(c2, NBAR)  # line 2
    M = subtract(C, f.multiply(Bp, transpose(ST)), q)  # line 3
    mu = f.decode(M)  # line 4
    seedSE, k = split(f.shake(pkh + mu + salt, p.len_se + p.len_sec), p.len_se)  # line 5
    r = f.words(f.shake(b"\x96" + seedSE, 2 * (2 * NBAR * n + NBAR * NBAR)))  # line 6
    Sp = f.sample_matrix(r[: NBAR * n], n)  # line 7
    Ep = f.sample_matrix(r[NBAR * n : 2 * NBAR * n], n)  # line 8
    A = f.gen(seedA)  # line 9
    Bpp = add(f.multiply(Sp, A), Ep, q)  # line 10
    Epp = f.sample_matrix(r[2 * NBAR * n :], NBAR)  # line 11
    B = f.unpack(b, NBAR)  # line 12
    V = add(f.multiply(Sp, B), Epp, q)  # line 13
    Cp = add(V, f.encode(mu), q)  # line 14
    accepted = Bp == Bpp and Cp == C  # line 15
    kbar = k if accepted else s  # line 15
    ss = f.shake(c1 + c2 + salt + kbar, p.len_sec)  # line 16
    return locals()  # line 17
