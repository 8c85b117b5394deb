/* make test: the single operations against known answers, and then all else against the single operations. */
#include "checks.h"
#include "drbg.h"
#include "sha256.h"

enum { RECORDS = @{records}, LARGEST_ERROR = @{largest_error} };
static const char HEADER[] = @{kat_header};
static const char DIGEST[] = "@{kat_sha256}";
static const char REJECTION[] = "@{rejection}"; /* from frodolab's reference */

static drbg source;
static uint8_t pk[MANY_KEYS][PK], sk[MANY_KEYS][SK], ct[MANY][CT], ss[MANY][SS];
static uint8_t one_pk[PK], one_sk[SK], one_ct[CT], one_ss[SS];

int randombytes(unsigned char *out, unsigned long long length) {
    drbg_draw(&source, out, length);
    return 0;
}

static int is_in_hex(const uint8_t *data, const char *expected) {
    for (size_t i = 0; expected[i]; i++)
        if ("0123456789abcdef"[data[i / 2] >> (i % 2 ? 0 : 4) & 15] != expected[i]) return 0;
    return 1;
}

static void add_line(sha256 *file, const char *start, const uint8_t *data, size_t length) {
    sha256_text(file, start);
    for (size_t i = 0; i < 2 * length; i++)
        sha256_byte(file, (uint8_t)"0123456789ABCDEF"[data[i / 2] >> (i % 2 ? 0 : 4) & 15]);
    sha256_text(file, "\n");
}

static void known_answers(void) {
    uint8_t seed[48], digest[32];
    drbg master;
    sha256 file;
    for (int i = 0; i < 48; i++) seed[i] = (uint8_t)i;
    drbg_seed(&master, seed);
    sha256_start(&file);
    sha256_text(&file, HEADER);
    for (int count = 0; count < RECORDS; count++) {
        drbg_draw(&master, seed, 48);
        drbg_seed(&source, seed);
        REQUIRE(crypto_kem_keypair(one_pk, one_sk) == 0);
        REQUIRE(crypto_kem_enc(one_ct, one_ss, one_pk) == 0);
        REQUIRE(crypto_kem_dec(ss[0], one_ct, one_sk) == 0 && !memcmp(ss[0], one_ss, SS));
        char start[40];
        snprintf(start, sizeof start, "count = %d\nseed = ", count);
        add_line(&file, start, seed, 48);
        add_line(&file, "pk = ", one_pk, PK);
        add_line(&file, "sk = ", one_sk, SK);
        add_line(&file, "ct = ", one_ct, CT);
        add_line(&file, "ss = ", one_ss, SS);
        sha256_text(&file, "\n");
        one_ct[0] ^= 0x80;
        if (count == 0) REQUIRE(crypto_kem_dec(one_ss, one_ct, one_sk) == 0 && is_in_hex(one_ss, REJECTION));
    }
    sha256_finish(&file, digest);
    REQUIRE(is_in_hex(digest, DIGEST));
    printf("  ok: known answers, %d in all, with the digest of @{kat_source}\n  ok: a rejection\n", RECORDS);
}

/* Every third ciphertext is then spoiled, and `ss` has what a single Decaps makes of each. */
static void compare_and_spoil(size_t count, size_t keys, const uint8_t *coins) {
    for (size_t i = 0; i < count; i++) {
        REQUIRE(crypto_kem_enc_derand(one_ct, one_ss, pk[i % keys], coins + i * ENCAPS_COINS) == 0);
        REQUIRE(!memcmp(one_ct, ct[i], CT) && !memcmp(one_ss, ss[i], SS));
        if (i % 3 != 1) continue;
        ct[i][i] ^= 1;
        REQUIRE(crypto_kem_dec(ss[i], ct[i], sk[i % keys]) == 0);
    }
}

static void batches(void) {
    static uint8_t coins[MANY * (KEYGEN_COINS + ENCAPS_COINS)], new_ct[MANY][CT], new_ss[MANY][SS];
    uint8_t *const cts = (uint8_t *)ct, *const secrets = (uint8_t *)ss, *const pks = (uint8_t *)pk, *const sks = (uint8_t *)sk;
    uint8_t *const new_cts = (uint8_t *)new_ct, *const new_secrets = (uint8_t *)new_ss;
    randombytes(coins, sizeof coins);

    REQUIRE(crypto_kem_keypair_batch(pks, sks, coins, MANY_KEYS, workspace) == 0);
    for (size_t i = 0; i < MANY_KEYS; i++) {
        REQUIRE(crypto_kem_keypair_derand(one_pk, one_sk, coins + i * KEYGEN_COINS) == 0);
        REQUIRE(!memcmp(one_pk, pk[i], PK) && !memcmp(one_sk, sk[i], SK));
    }
    REQUIRE(crypto_kem_enc_each(cts, secrets, pks, coins, MANY_KEYS, workspace) == 0);
    compare_and_spoil(MANY_KEYS, MANY_KEYS, coins);
    REQUIRE(crypto_kem_dec_each(new_secrets, cts, sks, MANY_KEYS, workspace) == 0 && !memcmp(new_ss, ss, MANY_KEYS * SS));
    puts("  ok: batches with a key for each");

    REQUIRE(crypto_kem_prepare_sk(key, sks) == 0);
    REQUIRE(crypto_kem_enc_prepared(cts, secrets, key, coins, MANY, workspace) == 0);
    for (size_t count = 1; count <= LARGEST_BATCH; count += count < 4 ? 1 : count) {
        memset(new_ct, 0, count * CT);
        REQUIRE(crypto_kem_enc_batch(new_cts, new_secrets, pks, coins, count, workspace) == 0);
        REQUIRE(!memcmp(new_ct, ct, count * CT) && !memcmp(new_ss, ss, count * SS));
    }
    compare_and_spoil(MANY, 1, coins);
    for (size_t count = 1; count <= LARGEST_BATCH; count += count < 4 ? 1 : count) {
        memset(new_ss, 0, sizeof new_ss);
        REQUIRE(crypto_kem_dec_batch(new_secrets, cts, sks, count, workspace) == 0 && !memcmp(new_ss, ss, count * SS));
    }
    memset(new_ss, 0, sizeof new_ss);
    REQUIRE(crypto_kem_dec_prepared(new_secrets, cts, key, MANY, workspace) == 0 && !memcmp(new_ss, ss, sizeof ss));
    puts("  ok: batches with one key, plain and prepared");
}

/* Entry i of the matrix that pk has after seedA. */
static unsigned entry_of_b(size_t i) {
    unsigned entry = 0;
    for (size_t bit = i * FRODOKEM_LOGQ; bit < (i + 1) * FRODOKEM_LOGQ; bit++)
        entry = entry << 1 | (one_pk[16 + bit / 8] >> (7 - bit % 8) & 1);
    return entry;
}

/* For a key's own S, AS is its B but for small errors. And then (S'A)S must be S'(AS). */
static void products(void) {
    static uint16_t st[NBAR * N], sp[NBAR * N], e[NBAR * N], as[N * NBAR], sa[NBAR * N];
    const unsigned mask = (1u << FRODOKEM_LOGQ) - 1;
    memcpy(st, one_sk + SS + PK, sizeof st);
    memcpy(sp, sk[0] + SS + PK, sizeof sp);
    randombytes((uint8_t *)e, sizeof e);
    REQUIRE(frodo_mul_add_as_plus_e(as, st, e, one_pk) == 1 && frodo_mul_add_sa_plus_e(sa, sp, e, one_pk) == 1);
    for (size_t i = 0; i < N * NBAR; i++) {
        as[i] -= e[i];
        sa[i] -= e[i];
        REQUIRE(((entry_of_b(i) - as[i] + LARGEST_ERROR) & mask) <= 2 * LARGEST_ERROR);
    }
    for (size_t i = 0; i < NBAR; i++)
        for (size_t j = 0; j < NBAR; j++) {
            unsigned difference = 0;
            for (size_t k = 0; k < N; k++)
                difference += (unsigned)sa[i * N + k] * st[j * N + k] - (unsigned)sp[i * N + k] * as[k * NBAR + j];
            REQUIRE((difference & mask) == 0);
        }
    puts("  ok: the products");
}

static void all(void) {
    known_answers();
    batches();
    products();
}

int main(void) { return with_each_instruction_set(all, "this CPU lacks it"); }
