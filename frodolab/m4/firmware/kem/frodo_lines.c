#include "frodo_lines.h"

#include "frodo_gen.h"

enum { N = FRODO_N, CHUNK = 64, STEP = 16 }; /* in entries: what is generated at once, and a turn of an inner loop */

typedef uint32_t __attribute__((may_alias)) word;

static inline uint32_t smlad(uint32_t x, uint32_t y, uint32_t sum) {
    __asm__("smlad %0, %1, %2, %0" : "+r"(sum) : "r"(x), "r"(y));
    return sum;
}

static unsigned next_chunk(word *chunk, unsigned done) {
    unsigned length = N - done < CHUNK ? N - done : CHUNK;
    frodo_quick_next((uint16_t *)chunk, length);
    return length;
}

void frodo_add_inner_products(uint16_t *sums, any_entry *const *rows, unsigned count) {
    word chunk[CHUNK / 2];
    for (unsigned done = 0; done < N; done += CHUNK) {
        const word *end = chunk + next_chunk(chunk, done) / 2;
        for (unsigned k = 0; k < count; k++) {
            const any_word *row = (const any_word *)(rows[k] + done);
            uint32_t sum = sums[k];
            for (const word *a = chunk; a != end; a += STEP / 2, row += STEP / 2)
#pragma GCC unroll 8
                for (unsigned j = 0; j < STEP / 2; j++) sum = smlad(a[j], row[j], sum);
            sums[k] = sum;
        }
    }
}

/* Two entries at a time. In the first sum the low one is right, and in the second the high one. */
static inline uint32_t add_pair(uint32_t pair, uint32_t weight, uint32_t a) {
    return ((pair + weight * a) & 0xFFFF) | ((pair + weight * (a & 0xFFFF0000)) & 0xFFFF0000);
}

void frodo_add_multiples(any_entry *const *rows, const uint16_t *weights, unsigned count) {
    word chunk[CHUNK / 2];
    for (unsigned done = 0; done < N; done += CHUNK) {
        const word *end = chunk + next_chunk(chunk, done) / 2;
        for (unsigned k = 0; k < count; k++) {
            any_word *row = (any_word *)(rows[k] + done);
            uint32_t weight = weights[k];
            for (const word *a = chunk; a != end; a += STEP / 2, row += STEP / 2)
#pragma GCC unroll 8
                for (unsigned j = 0; j < STEP / 2; j++) row[j] = add_pair(row[j], weight, a[j]);
        }
    }
}

void frodo_add_eight_products(uint16_t sums[8], const uint16_t entries[8], const any_entry *st) {
    for (unsigned k = 0; k < 8; k++, st += N)
        for (unsigned j = 0; j < 8; j++) sums[k] += (uint32_t)entries[j] * st[j];
}

void frodo_add_eight_multiples(uint16_t sums[8], uint32_t weight, const uint16_t entries[8]) {
    for (unsigned j = 0; j < 8; j++) sums[j] += weight * entries[j];
}
