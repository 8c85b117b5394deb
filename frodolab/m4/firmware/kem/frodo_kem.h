/* What the parts of the KEM offer one another. Lengths are in bytes, and counts in entries. */
#ifndef FRODO_KEM_H
#define FRODO_KEM_H

#include "frodo_sponge.h"

enum {
    N = FRODO_N, NBAR = 8,
    SEED_A = 16, SEC = FRODO_SS_BYTES, SEED_SE = FRODO_SE_BYTES, SALT = FRODO_SALT_BYTES,
    C1 = FRODO_D * N, C2 = FRODO_D * NBAR, /* packed matrices: b is as long as c1 */
    PK = FRODO_PK_BYTES, CT = FRODO_CT_BYTES,
    PK_IN_SK = SEC, S_IN_SK = PK_IN_SK + PK, PKH_IN_SK = S_IN_SK + 2 * NBAR * N
};

/* The set's hash. Round 1 gives each use a number. */
static inline void start_hash(sponge *hash, unsigned round1_number) {
    if (FRODO_ROUND1) frodo_cshake_start(hash, FRODO_RATE, round1_number);
    else frodo_shake_start(hash, FRODO_RATE);
}

/* frodo_sample.c. An operation's noise is S, E and E'' one after another, and can be entered anywhere. */

typedef enum { KEYGEN_NOISE, ENCAPS_NOISE } noise_kind;
enum { START_OF_S = 0, START_OF_E = NBAR * N, START_OF_EPP = 2 * NBAR * N };

void frodo_noise_at(sponge *noise, const uint8_t *seed_se, noise_kind kind, unsigned entry);
void frodo_sample(sponge *noise, any_entry *out, unsigned count);

/* For noise that has come to the start of a matrix. In December 2017, each had a stream of its own. */
static inline void next_matrix(sponge *noise, const uint8_t *seed_se, noise_kind kind, unsigned entry) {
    if (FRODO_OF_2017) frodo_noise_at(noise, seed_se, kind, entry);
}

/* frodo_pack.c. Counts are multiples of eight, and eight entries take FRODO_D bytes. */

void frodo_pack(uint8_t *out, const any_entry *entries, unsigned count); /* out may start at or before the entries */
void frodo_unpack(uint16_t *out, const uint8_t *packed, unsigned count);
uint32_t frodo_packed_differs(const uint8_t *packed, const any_entry *entries, unsigned count); /* not 0 if it does */
void frodo_add_encoded(uint16_t v[NBAR * NBAR], const uint8_t *mu);
void frodo_decode_difference(uint8_t *mu, const uint8_t *c2, const uint16_t w[NBAR * NBAR]); /* of C - W */

/* The variant, which does all that has matrices in it. */

/* Given seedA in pk, it writes b there and S into sk. The place of pk in sk is free for it to use. */
void frodo_make_key(uint8_t *pk, uint8_t *sk, const uint8_t *seed_se);
void frodo_encrypt(uint8_t *ct, const uint8_t *pk, const uint8_t *seed_se, const uint8_t *mu); /* c1 and c2 */
void frodo_decrypt(uint8_t *mu, const uint8_t *ct, const uint8_t *sk);
uint32_t frodo_encryption_differs(const uint8_t *ct, const uint8_t *pk, const uint8_t *seed_se, const uint8_t *mu);

#endif
