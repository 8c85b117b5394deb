/* A from SHAKE128 or cSHAKE128. A lane is held as its even bits and its odd bits, so it rotates as two words. */
#include "frodo_m4.h"
#include "tables.h"

enum { RATE = 21 }; /* lanes */
typedef uint32_t __attribute__((may_alias)) word;
typedef struct {
    uint32_t even, odd;
} lane;

static const uint32_t CONSTANTS[24][2] = {KECCAK_CONSTANTS};
static const uint8_t ROTATIONS[25] = {KECCAK_ROTATIONS};
static lane state[25], message[3];
static unsigned row, lanes_left, position; /* the next row; what is left of this one; the next lane of the state */

static inline lane xor(lane a, lane b) { return (lane){a.even ^ b.even, a.odd ^ b.odd}; }

static inline lane rotate(lane a, unsigned k) {
    if (k % 2) return (lane){__builtin_rotateleft32(a.odd, k / 2 + 1), __builtin_rotateleft32(a.even, k / 2)};
    return (lane){__builtin_rotateleft32(a.even, k / 2), __builtin_rotateleft32(a.odd, k / 2)};
}

/* Volatile keeps the compiler from holding 50 words in 14 registers. */
static __attribute__((noinline)) void keccak_round(volatile lane *to, const volatile lane *from, unsigned round) {
    lane c[5], d[5], b[5];
#pragma unroll
    for (unsigned x = 0; x < 5; x++)
        c[x] = xor(xor(xor(from[x], from[x + 5]), xor(from[x + 10], from[x + 15])), from[x + 20]);
#pragma unroll
    for (unsigned x = 0; x < 5; x++) d[x] = xor(c[(x + 4) % 5], rotate(c[(x + 1) % 5], 1));
#pragma unroll
    for (unsigned y = 0; y < 5; y++) {
#pragma unroll
        for (unsigned x = 0; x < 5; x++) {
            unsigned source = (x + 3 * y) % 5 + 5 * x;
            b[x] = rotate(xor(from[source], d[source % 5]), ROTATIONS[source]);
        }
#pragma unroll
        for (unsigned x = 0; x < 5; x++) {
            lane next = b[(x + 1) % 5], after = b[(x + 2) % 5];
            lane mixed = xor(b[x], (lane){~next.even & after.even, ~next.odd & after.odd});
            if (x + y == 0) mixed = xor(mixed, (lane){CONSTANTS[round][0], CONSTANTS[round][1]});
            to[x + 5 * y].even = mixed.even, to[x + 5 * y].odd = mixed.odd;
        }
    }
}

static void permute(void) {
    lane other[25];
    for (unsigned round = 0; round < 24; round += 2) {
        keccak_round(other, state, round);
        keccak_round(state, other, round + 1);
    }
    position = 0;
}

/* Exchange the bits under the mask with those `shift` places higher. */
static inline uint32_t exchange(uint32_t x, uint32_t mask, unsigned shift) {
    uint32_t differing = (x ^ x >> shift) & mask;
    return x ^ differing ^ differing << shift;
}

static inline uint32_t unzip(uint32_t x) { /* even bits to the low half, odd bits to the high half */
    return exchange(exchange(exchange(exchange(x, 0x22222222, 1), 0x0C0C0C0C, 2), 0x00F000F0, 4), 0x0000FF00, 8);
}

static inline uint32_t zip(uint32_t x) {
    return exchange(exchange(exchange(exchange(x, 0x0000FF00, 8), 0x00F000F0, 4), 0x0C0C0C0C, 2), 0x22222222, 1);
}

static lane lane_of(uint64_t bits) {
    uint32_t low = unzip(bits), high = unzip(bits >> 32);
    return (lane){(low & 0xFFFF) | high << 16, low >> 16 | (high & 0xFFFF0000)};
}

void a_start(const uint8_t *seed) {
    uint64_t padded[3] = {0};
    uint8_t *start = (uint8_t *)padded + (FRODO_CSHAKE ? 0 : 2); /* SHAKE's message starts with the row's number */
    __builtin_memcpy(start, seed, 16);
    start[16] = FRODO_CSHAKE ? 0x04 : 0x1F;
    for (unsigned k = 0; k < 3; k++) message[k] = lane_of(padded[k]);
    row = lanes_left = 0;
}

static __attribute__((noinline)) void start_row(void) {
    for (volatile lane *each = state; each < state + 25; each++) each->even = each->odd = 0;
    if (FRODO_CSHAKE) { /* a block of its own: the rate, an empty name, and the customisation 256 + i */
        state[0] = lane_of(0x10010001A801 | (uint64_t)(256 + row) << 48);
        permute();
    } else {
        state[0] = lane_of(row);
    }
    for (unsigned k = 0; k < 3; k++) state[k] = xor(state[k], message[k]);
    state[RATE - 1].odd ^= 1u << 31;
    row++, lanes_left = FRODO_N / 4, position = RATE;
}

void a_next(uint16_t *out, unsigned count) {
    for (word *words = (word *)out; count >= 4; count -= 4, words += 2) {
        if (!lanes_left) start_row();
        if (position == RATE) permute();
        lane next = state[position++];
        lanes_left--;
        words[0] = zip((next.even & 0xFFFF) | next.odd << 16);
        words[1] = zip(next.even >> 16 | (next.odd & 0xFFFF0000));
    }
}
