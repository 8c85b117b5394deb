"""KeyGen, Encaps and Decaps, one line of code for each line of the specification.

The three algorithms return all their variables, so that a trace needs no second copy of them. `Sp` is S', `Epp` is
E'', `ST` is the transpose of S, and so on.
"""

from typing import Any

from frodolab.params import LEN_SEED_A, NBAR
from frodolab.reference.functions import Functions, split
from frodolab.reference.matrices import add, subtract, transpose

Values = dict[str, Any]


def keygen(f: Functions, coins: bytes) -> Values:
    p, n, q = f.p, f.p.n, f.p.q
    s, seedSE, z = split(coins, p.len_sec, p.len_se)
    seedA = f.shake(z, LEN_SEED_A)
    A = f.gen(seedA)
    r = f.words(f.shake(b"\x5f" + seedSE, 2 * (2 * n * NBAR)))
    ST = f.sample_matrix(r[: n * NBAR], n)
    E = f.sample_matrix(r[n * NBAR :], NBAR)
    B = add(f.multiply(A, transpose(ST)), E, q)
    b = f.pack(B)
    pk = seedA + b
    pkh = f.shake(pk, p.len_sec)
    sk = s + pk + f.store_secret(ST) + pkh
    return locals()


def encaps(f: Functions, pk: bytes, coins: bytes) -> Values:
    p, n, q = f.p, f.p.n, f.p.q
    seedA, b = split(pk, LEN_SEED_A)
    mu, salt = split(coins, p.len_sec)
    pkh = f.shake(pk, p.len_sec)
    seedSE, k = split(f.shake(pkh + mu + salt, p.len_se + p.len_sec), p.len_se)
    r = f.words(f.shake(b"\x96" + seedSE, 2 * (2 * NBAR * n + NBAR * NBAR)))
    Sp = f.sample_matrix(r[: NBAR * n], n)
    Ep = f.sample_matrix(r[NBAR * n : 2 * NBAR * n], n)
    A = f.gen(seedA)
    Bp = add(f.multiply(Sp, A), Ep, q)
    c1 = f.pack(Bp)
    Epp = f.sample_matrix(r[2 * NBAR * n :], NBAR)
    B = f.unpack(b, NBAR)
    V = add(f.multiply(Sp, B), Epp, q)
    C = add(V, f.encode(mu), q)
    c2 = f.pack(C)
    ct = c1 + c2 + salt
    ss = f.shake(ct + k, p.len_sec)
    return locals()


def decaps(f: Functions, sk: bytes, ct: bytes) -> Values:
    p, n, q = f.p, f.p.n, f.p.q
    s, seedA, b, secret, pkh = split(sk, p.len_sec, LEN_SEED_A, p.len_c1, 2 * n * NBAR)
    c1, c2, salt = split(ct, p.len_c1, p.len_c2)
    ST = f.load_secret(secret)
    Bp = f.unpack(c1, n)
    C = f.unpack(c2, NBAR)
    M = subtract(C, f.multiply(Bp, transpose(ST)), q)
    mu = f.decode(M)
    seedSE, k = split(f.shake(pkh + mu + salt, p.len_se + p.len_sec), p.len_se)
    r = f.words(f.shake(b"\x96" + seedSE, 2 * (2 * NBAR * n + NBAR * NBAR)))
    Sp = f.sample_matrix(r[: NBAR * n], n)
    Ep = f.sample_matrix(r[NBAR * n : 2 * NBAR * n], n)
    A = f.gen(seedA)
    Bpp = add(f.multiply(Sp, A), Ep, q)
    Epp = f.sample_matrix(r[2 * NBAR * n :], NBAR)
    B = f.unpack(b, NBAR)
    V = add(f.multiply(Sp, B), Epp, q)
    Cp = add(V, f.encode(mu), q)
    accepted = Bp == Bpp and Cp == C
    kbar = k if accepted else s
    ss = f.shake(ct + kbar, p.len_sec)
    return locals()
