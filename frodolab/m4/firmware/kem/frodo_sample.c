/* The error matrices, from the hash of seedSE. */
#include "frodo_kem.h"

static const uint16_t TABLE[] = {FRODO_TABLE};

void frodo_noise_at(sponge *noise, const uint8_t *seed_se, noise_kind kind, unsigned entry) {
    const uint8_t prefix = kind == KEYGEN_NOISE ? 0x5F : 0x96;
    unsigned round1_number = kind == KEYGEN_NOISE ? 1 : FRODO_OF_2017 ? 4 : 3;
    for (; FRODO_OF_2017 && entry >= NBAR * N; entry -= NBAR * N) round1_number++;
    start_hash(noise, round1_number);
    if (!FRODO_ROUND1) frodo_absorb(noise, &prefix, 1);
    frodo_absorb(noise, seed_se, SEED_SE);
    frodo_finish(noise);
    frodo_skip(noise, 2 * entry);
}

void frodo_sample(sponge *noise, any_entry *out, unsigned count) {
    frodo_squeeze(noise, out, 2 * count);
    for (any_entry *end = out + count; out < end; out++) {
        uint32_t uniform = *out >> 1, sign = *out & 1, size = 0;
#pragma GCC unroll 16
        for (unsigned i = 0; i < sizeof TABLE / sizeof *TABLE; i++) size += (TABLE[i] - uniform) >> 31;
        *out = (size ^ -sign) + sign;
    }
}
