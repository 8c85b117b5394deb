/* The variant `fast`: two whole matrices on the stack, and a kernel for each product. */
#include "frodo_kem.h"
#include "frodo_m4.h"

#define MATRIX(type, name, entries) _Alignas(8) type name[entries]

void frodo_make_key(uint8_t *pk, uint8_t *sk, const uint8_t *seed_se) {
    MATRIX(int16_t, st, NBAR * N);
    MATRIX(uint16_t, b, N * NBAR);
    MATRIX(uint8_t, seed_a, SEED_A);
    sponge noise;
    frodo_noise_at(&noise, seed_se, KEYGEN_NOISE, START_OF_S);
    frodo_sample(&noise, (any_entry *)st, NBAR * N);
    next_matrix(&noise, seed_se, KEYGEN_NOISE, START_OF_E);
    frodo_sample(&noise, b, N * NBAR);
    mul_as(b, st, __builtin_memcpy(seed_a, pk, SEED_A));
    frodo_pack(pk + SEED_A, b, N * NBAR);
    __builtin_memcpy(sk + S_IN_SK, st, sizeof st);
}

/* S'B comes first, so that E' can take the place of B. E'' follows E' in the noise, and is added at the end. */
static void encrypt(uint16_t *bp, uint16_t *c, const uint8_t *pk, const uint8_t *seed_se, const uint8_t *mu) {
    MATRIX(int16_t, sp, NBAR * N);
    MATRIX(uint8_t, seed_a, SEED_A);
    uint16_t epp[NBAR * NBAR], *b = bp;
    sponge noise;
    frodo_noise_at(&noise, seed_se, ENCAPS_NOISE, START_OF_S);
    frodo_sample(&noise, (any_entry *)sp, NBAR * N);
    frodo_unpack(b, pk + SEED_A, N * NBAR);
    __builtin_memset(c, 0, sizeof epp);
    mul_sb(c, sp, b);
    next_matrix(&noise, seed_se, ENCAPS_NOISE, START_OF_E);
    frodo_sample(&noise, bp, NBAR * N);
    mul_sa(bp, sp, __builtin_memcpy(seed_a, pk, SEED_A));
    next_matrix(&noise, seed_se, ENCAPS_NOISE, START_OF_EPP);
    frodo_sample(&noise, epp, NBAR * NBAR);
    for (unsigned i = 0; i < NBAR * NBAR; i++) c[i] += epp[i];
    frodo_add_encoded(c, mu);
}

void frodo_encrypt(uint8_t *ct, const uint8_t *pk, const uint8_t *seed_se, const uint8_t *mu) {
    MATRIX(uint16_t, bp, NBAR * N);
    MATRIX(uint16_t, c, NBAR * NBAR);
    encrypt(bp, c, pk, seed_se, mu);
    frodo_pack(ct, bp, NBAR * N);
    frodo_pack(ct + C1, c, NBAR * NBAR);
}

uint32_t frodo_encryption_differs(const uint8_t *ct, const uint8_t *pk, const uint8_t *seed_se, const uint8_t *mu) {
    MATRIX(uint16_t, bp, NBAR * N);
    MATRIX(uint16_t, c, NBAR * NBAR);
    encrypt(bp, c, pk, seed_se, mu);
    return frodo_packed_differs(ct, bp, NBAR * N) | frodo_packed_differs(ct + C1, c, NBAR * NBAR);
}

void frodo_decrypt(uint8_t *mu, const uint8_t *ct, const uint8_t *sk) {
    MATRIX(int16_t, st, NBAR * N);
    MATRIX(uint16_t, bp, NBAR * N);
    MATRIX(uint16_t, w, NBAR * NBAR) = {0};
    __builtin_memcpy(st, sk + S_IN_SK, sizeof st);
    frodo_unpack(bp, ct, NBAR * N);
    mul_bs(w, st, bp);
    frodo_decode_difference(mu, ct + C1, w);
}
