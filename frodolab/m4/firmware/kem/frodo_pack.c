/* Between entries and bytes: Pack, Encode and their inverses. */
#include "frodo_kem.h"

enum { D = FRODO_D, B = FRODO_B, MASK = (1 << D) - 1 };

/* Eight entries end on a byte, so the loops within such a group unroll into fixed shifts. */

void frodo_pack(uint8_t *out, const any_entry *entries, unsigned count) {
    for (; count; count -= 8) {
        uint32_t bits = 0;
#pragma GCC unroll 8
        for (int i = 0; i < 8; i++) {
            int waiting = i * D % 8 + D;
            bits = bits << D | (*entries++ & MASK);
            if (waiting >= 8) *out++ = bits >> (waiting - 8);
            if (waiting >= 16) *out++ = bits >> (waiting - 16);
        }
    }
}

void frodo_unpack(uint16_t *out, const uint8_t *packed, unsigned count) {
    for (; count; count -= 8) {
        uint32_t bits = 0;
#pragma GCC unroll 8
        for (int i = 0; i < 8; i++) {
            int waiting = -i * D & 7;
            if (waiting < D) bits = bits << 8 | *packed++, waiting += 8;
            if (waiting < D) bits = bits << 8 | *packed++, waiting += 8;
            *out++ = bits >> (waiting - D) & MASK;
        }
    }
}

uint32_t frodo_packed_differs(const uint8_t *packed, const any_entry *entries, unsigned count) {
    uint32_t difference = 0;
    for (; count; count -= 8, packed += D, entries += 8) {
        uint16_t received[8];
        frodo_unpack(received, packed, 8);
        for (int i = 0; i < 8; i++) difference |= received[i] ^ entries[i];
    }
    return difference & MASK;
}

void frodo_add_encoded(uint16_t v[NBAR * NBAR], const uint8_t *mu) {
    for (unsigned bit = 0; bit < B * NBAR * NBAR; bit++) v[bit / B] += (mu[bit / 8] >> bit % 8 & 1) << (D - B + bit % B);
}

void frodo_decode_difference(uint8_t *mu, const uint8_t *c2, const uint16_t w[NBAR * NBAR]) {
    uint16_t c[NBAR * NBAR];
    frodo_unpack(c, c2, NBAR * NBAR);
    __builtin_memset(mu, 0, SEC);
    for (unsigned bit = 0; bit < B * NBAR * NBAR; bit++) {
        uint32_t rounded = (uint32_t)(c[bit / B] - w[bit / B]) + (1u << (D - B - 1));
        mu[bit / 8] |= (rounded >> (D - B + bit % B) & 1) << bit % 8;
    }
}
