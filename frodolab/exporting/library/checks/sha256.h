/* SHA-256 (FIPS 180-4), a byte at a time. */

typedef struct {
    uint32_t hash[8], constants[64], words[64];
    uint64_t length;
} sha256;

/* The first 32 bits of the fraction of a square root or a cube root. */
static uint32_t root_of(unsigned prime, int degree) {
    __extension__ typedef unsigned __int128 wide;
    uint64_t root = 0;
    for (uint64_t bit = (uint64_t)1 << 36; bit; bit >>= 1) {
        wide trial = root | bit, power = degree == 2 ? trial * trial : trial * trial * trial;
        if (power <= (wide)prime << 32 * degree) root |= bit;
    }
    return (uint32_t)root;
}

static void sha256_start(sha256 *state) {
    memset(state, 0, sizeof *state);
    for (unsigned number = 2, primes = 0; primes < 64; number++) {
        unsigned divisor = 2;
        while (number % divisor) divisor++;
        if (divisor < number) continue;
        if (primes < 8) state->hash[primes] = root_of(number, 2);
        state->constants[primes++] = root_of(number, 3);
    }
}

static uint32_t rotated(uint32_t word, int bits) { return word >> bits | word << (32 - bits); }

static void sha256_block(sha256 *state) {
    uint32_t *w = state->words, v[8];
    for (int t = 16; t < 64; t++) {
        uint32_t sigma0 = rotated(w[t - 15], 7) ^ rotated(w[t - 15], 18) ^ w[t - 15] >> 3;
        uint32_t sigma1 = rotated(w[t - 2], 17) ^ rotated(w[t - 2], 19) ^ w[t - 2] >> 10;
        w[t] = sigma1 + w[t - 7] + sigma0 + w[t - 16];
    }
    memcpy(v, state->hash, sizeof v);
    for (int t = 0; t < 64; t++) {
        uint32_t choice = (v[4] & v[5]) ^ (~v[4] & v[6]), majority = (v[0] & v[1]) ^ (v[0] & v[2]) ^ (v[1] & v[2]);
        uint32_t sum0 = rotated(v[0], 2) ^ rotated(v[0], 13) ^ rotated(v[0], 22);
        uint32_t sum1 = rotated(v[4], 6) ^ rotated(v[4], 11) ^ rotated(v[4], 25);
        uint32_t first = v[7] + sum1 + choice + state->constants[t] + w[t];
        for (int i = 7; i > 0; i--) v[i] = v[i - 1];
        v[4] += first;
        v[0] = first + sum0 + majority;
    }
    for (int i = 0; i < 8; i++) state->hash[i] += v[i];
}

static void sha256_byte(sha256 *state, uint8_t byte) {
    uint32_t *word = &state->words[state->length % 64 / 4];
    *word = *word << 8 | byte;
    if (++state->length % 64 == 0) sha256_block(state);
}

static void sha256_text(sha256 *state, const char *text) {
    while (*text) sha256_byte(state, (uint8_t)*text++);
}

static void sha256_finish(sha256 *state, uint8_t digest[32]) {
    uint64_t bits = 8 * state->length;
    sha256_byte(state, 0x80);
    while (state->length % 64 != 56) sha256_byte(state, 0);
    for (int shift = 56; shift >= 0; shift -= 8) sha256_byte(state, (uint8_t)(bits >> shift));
    for (int i = 0; i < 32; i++) digest[i] = (uint8_t)(state->hash[i / 4] >> (24 - 8 * (i % 4)));
}
