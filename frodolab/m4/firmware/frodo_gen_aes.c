/* A from AES-128, with one table and its rotations. The key is public, so the table leaks nothing. */
#include "frodo_m4.h"
#include "tables.h"

typedef uint32_t __attribute__((may_alias)) word;
typedef struct {
    uint32_t a, b, c, d;
} block;

static const uint32_t TABLE[256] = {AES_TABLE}; /* MixColumns of (S-box, 0, 0, 0); its byte 1 is the S-box */
static uint32_t keys[44];
static unsigned row, column;

#define MIXED(x, byte) __builtin_rotateleft32(TABLE[(x) >> 8 * (byte) & 0xFF], 8 * (byte))
#define SUBSTITUTED(x, byte) ((TABLE[(x) >> 8 * (byte) & 0xFF] >> 8 & 0xFF) << 8 * (byte))
#define COLUMN(step, a, b, c, d) (step(a, 0) ^ step(b, 1) ^ step(c, 2) ^ step(d, 3))

void a_start(const uint8_t *seed) {
    __builtin_memcpy(keys, seed, 16);
    for (unsigned i = 4, constant = 1; i < 44; i++) {
        uint32_t last = keys[i - 1];
        if (i % 4 == 0) {
            last = __builtin_rotateright32(last, 8);
            last = COLUMN(SUBSTITUTED, last, last, last, last) ^ constant;
            constant = constant << 1 ^ (constant >> 7) * 0x11B;
        }
        keys[i] = keys[i - 4] ^ last;
    }
    row = column = 0;
}

static inline block xor(block x, block y) { return (block){x.a ^ y.a, x.b ^ y.b, x.c ^ y.c, x.d ^ y.d}; }

static inline __attribute__((always_inline)) block rounds(block x, unsigned first, unsigned last) {
#pragma unroll
    for (const uint32_t *key = keys + 4 * first; key <= keys + 4 * last; key += 4) {
        uint32_t a = COLUMN(MIXED, x.a, x.b, x.c, x.d), b = COLUMN(MIXED, x.b, x.c, x.d, x.a);
        uint32_t c = COLUMN(MIXED, x.c, x.d, x.a, x.b), d = COLUMN(MIXED, x.d, x.a, x.b, x.c);
        x.a = a ^ key[0], x.b = b ^ key[1], x.c = c ^ key[2], x.d = d ^ key[3];
    }
    return x;
}

static inline block whitened(unsigned i, unsigned j) {
    return (block){keys[0] ^ (i | j << 16), keys[1], keys[2], keys[3]};
}

static inline __attribute__((always_inline)) void last_round(uint16_t *out, block x) {
    word *words = (word *)out;
    words[0] = COLUMN(SUBSTITUTED, x.a, x.b, x.c, x.d) ^ keys[40];
    words[1] = COLUMN(SUBSTITUTED, x.b, x.c, x.d, x.a) ^ keys[41];
    words[2] = COLUMN(SUBSTITUTED, x.c, x.d, x.a, x.b) ^ keys[42];
    words[3] = COLUMN(SUBSTITUTED, x.d, x.a, x.b, x.c) ^ keys[43];
}

__attribute__((noinline)) void a_block(uint16_t *out, unsigned i, unsigned j) {
    last_round(out, rounds(whitened(i, j), 1, 9));
}

void a_next(uint16_t *out, unsigned count) {
    for (; count >= 8; count -= 8, out += 8) {
        a_block(out, row, column);
        if ((column += 8) == FRODO_N) column = 0, row++;
    }
}

/* For the kernel `blocked`. The first round sends the four bytes of i and j to four different columns, and the second
 * is linear after its S-boxes. So the state after two rounds is a part for i, XORed with a part for j. */
static block column_parts[FRODO_N / 8];

static __attribute__((noinline)) block two_rounds(unsigned i, unsigned j) { return rounds(whitened(i, j), 1, 2); }

static __attribute__((noinline)) void eight_rounds(uint16_t *out, const block *x, const block *y) {
    last_round(out, rounds(xor(*x, *y), 3, 9));
}

void a_next_rows(uint16_t *out, unsigned count) {
    if (!row)
        for (unsigned j = 0; j < FRODO_N / 8; j++) column_parts[j] = xor(two_rounds(0, 8 * j), two_rounds(0, 0));
    while (count--) {
        block row_part = two_rounds(row++, 0);
        for (unsigned j = 0; j < FRODO_N / 8; j++, out += 8) eight_rounds(out, &row_part, column_parts + j);
    }
}
