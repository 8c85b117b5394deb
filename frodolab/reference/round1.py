"""KeyGen, Encaps and Decaps of NIST Round 1, as in the official code of March 2018. Lay it beside `kem.py`.

Every hash is cSHAKE with a number of its own. There is no pkh and no salt, and a ciphertext ends with the hash d.
"""

from frodolab.params import LEN_SEED_A, NBAR
from frodolab.reference.functions import Functions, split
from frodolab.reference.kem import Values
from frodolab.reference.matrices import add, subtract, transpose


def keygen(f: Functions, coins: bytes) -> Values:
    p, n, q = f.p, f.p.n, f.p.q
    s, seedSE, z = split(coins, p.len_sec, p.len_se)
    seedA = f.cshake(z, 0, LEN_SEED_A)
    A = f.gen(seedA)
    r = f.words(f.cshake(seedSE, 1, 2 * (2 * n * NBAR)))
    ST = f.sample_matrix(r[: n * NBAR], n)
    E = f.sample_matrix(r[n * NBAR :], NBAR)
    B = add(f.multiply(A, transpose(ST)), E, q)
    b = f.pack(B)
    pk = seedA + b
    sk = s + pk + f.store_secret(ST)
    return locals()


def _encrypt(f: Functions, pk: bytes, mu: bytes) -> Values:
    """What Encaps does and Decaps repeats."""
    p, n, q = f.p, f.p.n, f.p.q
    seedA, b = split(pk, LEN_SEED_A)
    seedSE, k, d = split(f.cshake(pk + mu, 2, p.len_se + 2 * p.len_sec), p.len_se, p.len_sec)
    r = f.words(f.cshake(seedSE, 3, 2 * (2 * NBAR * n + NBAR * NBAR)))
    Sp = f.sample_matrix(r[: NBAR * n], n)
    Ep = f.sample_matrix(r[NBAR * n : 2 * NBAR * n], n)
    A = f.gen(seedA)
    Bp = add(f.multiply(Sp, A), Ep, q)
    Epp = f.sample_matrix(r[2 * NBAR * n :], NBAR)
    B = f.unpack(b, NBAR)
    V = add(f.multiply(Sp, B), Epp, q)
    C = add(V, f.encode(mu), q)
    return locals()


def encaps(f: Functions, pk: bytes, coins: bytes) -> Values:
    made = _encrypt(f, pk, mu=coins)
    c1 = f.pack(made["Bp"])
    c2 = f.pack(made["C"])
    ct = c1 + c2 + made["d"]
    ss = f.cshake(c1 + c2 + made["k"] + made["d"], 4, f.p.len_sec)
    return made | locals()


def decaps(f: Functions, sk: bytes, ct: bytes) -> Values:
    p, n, q = f.p, f.p.n, f.p.q
    s, pk, secret = split(sk, p.len_sec, p.length("pk"))
    c1, c2, d = split(ct, p.len_c1, p.len_c2)
    ST = f.load_secret(secret)
    Bp = f.unpack(c1, n)
    C = f.unpack(c2, NBAR)
    M = subtract(C, f.multiply(Bp, transpose(ST)), q)
    mu = f.decode(M)
    again = _encrypt(f, pk, mu)
    Bpp, Cp, dp = again["Bp"], again["C"], again["d"]
    accepted = Bp == Bpp and Cp == C and d == dp
    kbar = again["k"] if accepted else s
    ss = f.cshake(c1 + c2 + kbar + dp, 4, p.len_sec)  # d', not the d that was received
    return again | locals()
