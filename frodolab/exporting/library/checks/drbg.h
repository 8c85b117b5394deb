/* NIST's generator for known answers: AES-256 CTR_DRBG without a derivation function (SP 800-90A, FIPS 197). */

typedef struct {
    uint8_t key[32], counter[16];
} drbg;

static uint8_t times(uint8_t a, uint8_t b) {
    uint8_t product = 0;
    for (; b; b >>= 1, a = (uint8_t)(a << 1 ^ (a >> 7) * 0x1b))
        if (b & 1) product ^= a;
    return product;
}

static uint8_t substituted(uint8_t byte) {
    static uint8_t table[256];
    if (!table[0])
        for (int value = 0; value < 256; value++) {
            unsigned inverse = 255;
            while (inverse && times((uint8_t)value, (uint8_t)inverse) != 1) inverse--;
            unsigned spread = inverse ^ inverse << 1 ^ inverse << 2 ^ inverse << 3 ^ inverse << 4;
            table[value] = (uint8_t)(spread ^ spread >> 8 ^ 0x63);
        }
    return table[byte];
}

static void aes256(uint8_t out[16], const uint8_t in[16], const uint8_t cipher_key[32]) {
    uint8_t schedule[240], shifted[16];
    memcpy(schedule, cipher_key, 32);
    for (int i = 32; i < 240; i++) {
        int word = i / 4, rotated = word % 8 == 0;
        uint8_t before = schedule[4 * (word - 1) + (i + rotated) % 4];
        if (word % 4 == 0) before = substituted(before);
        if (i % 32 == 0) before ^= (uint8_t)(1 << (i / 32 - 1));
        schedule[i] = schedule[i - 32] ^ before;
    }
    for (int i = 0; i < 16; i++) out[i] = in[i] ^ schedule[i];
    for (int round = 1; round <= 14; round++) {
        for (int i = 0; i < 16; i++) shifted[i] = substituted(out[(i + 4 * (i % 4)) % 16]);
        for (int i = 0; i < 16; i++) {
            const uint8_t *column = shifted + i / 4 * 4;
            uint8_t mixed = times(shifted[i], 2) ^ times(column[(i + 1) % 4], 3) ^ column[(i + 2) % 4] ^ column[(i + 3) % 4];
            out[i] = (round < 14 ? mixed : shifted[i]) ^ schedule[16 * round + i];
        }
    }
}

static void drbg_stream(drbg *state, uint8_t *out, size_t length) {
    for (size_t done = 0; done < length; done += 16) {
        uint8_t block[16];
        for (int i = 15; i >= 0 && !++state->counter[i];) i--;
        aes256(block, state->counter, state->key);
        memcpy(out + done, block, length - done < 16 ? length - done : 16);
    }
}

static void drbg_update(drbg *state, const uint8_t *seed) {
    uint8_t next[48];
    drbg_stream(state, next, 48);
    for (int i = 0; seed && i < 48; i++) next[i] ^= seed[i];
    memcpy(state->key, next, 32);
    memcpy(state->counter, next + 32, 16);
}

static void drbg_seed(drbg *state, const uint8_t seed[48]) {
    memset(state, 0, sizeof *state);
    drbg_update(state, seed);
}

static void drbg_draw(drbg *state, uint8_t *out, size_t length) {
    drbg_stream(state, out, length);
    drbg_update(state, NULL);
}
