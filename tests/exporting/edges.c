/* Errors, empty batches, and buffers that end or begin at a page that is not mapped. */
#include <sys/mman.h>
#include <unistd.h>

#include "checks.h"

enum { COUNT = 7, MATRIX_BYTES = 2 * NBAR * N };

static int at_the_end;

int randombytes(unsigned char *out, unsigned long long length) {
    for (size_t i = 0; i < length; i++) out[i] = (uint8_t)rand();
    return 0;
}

static int is_zeros(const uint8_t *start, size_t length) { return !start[0] && !memcmp(start, start + 1, length - 1); }

static void *guarded(size_t length) {
    size_t page = (size_t)sysconf(_SC_PAGESIZE), whole = (length + page - 1) / page * page;
    uint8_t *start = (uint8_t *)mmap(NULL, whole + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) + page;
    REQUIRE(mprotect(start, whole, PROT_READ | PROT_WRITE) == 0);
    return at_the_end ? start + whole - length : start;
}

static void within_their_buffers(size_t count) {
    uint8_t *pk = guarded(count * PK), *sk = guarded(count * SK), *ct = guarded(count * CT), *ss = guarded(count * SS);
    uint8_t *key_coins = guarded(count * KEYGEN_COINS), *coins = guarded(count * ENCAPS_COINS);
    uint8_t *room = guarded(FRODOKEM_WORKSPACE_BYTES), *prepared = guarded(FRODOKEM_PREPARED_BYTES);
    uint8_t *last_pk = pk + (count - 1) * PK, *last_sk = sk + (count - 1) * SK;
    REQUIRE(!crypto_kem_keypair_batch(pk, sk, key_coins, count, room) && !crypto_kem_prepare_sk(prepared, last_sk));
    REQUIRE(!crypto_kem_enc_each(ct, ss, pk, coins, count, room) && !crypto_kem_dec_each(ss, ct, sk, count, room));
    REQUIRE(!crypto_kem_enc_batch(ct, ss, last_pk, coins, count, room));
    REQUIRE(!crypto_kem_dec_batch(ss, ct, last_sk, count, room));
    REQUIRE(!crypto_kem_enc_prepared(ct, ss, prepared, coins, count, room));
    REQUIRE(!crypto_kem_dec_prepared(ss, ct, prepared, count, room));
}

static void errors(void) {
    static uint8_t pk[PK], sk[SK], ct[CT], ss[SS];
    REQUIRE(!crypto_kem_keypair(pk, sk) && !crypto_kem_prepare_pk(key, pk));
    REQUIRE(!crypto_kem_enc_prepared(ct, ss, key, NULL, 1, workspace));
    REQUIRE(crypto_kem_dec_prepared(ss, ct, key, 1, workspace) == FRODOKEM_NOT_PREPARED && is_zeros(ss, SS));
    REQUIRE(!crypto_kem_prepare_sk(key, sk));
    crypto_kem_forget(key);
    REQUIRE(crypto_kem_enc_prepared(ct, ss, key, NULL, 1, workspace) == FRODOKEM_NOT_PREPARED && is_zeros(ct, CT));
    REQUIRE(!crypto_kem_enc_batch(NULL, NULL, pk, NULL, 0, workspace));
    REQUIRE(!crypto_kem_keypair_batch(NULL, NULL, NULL, 0, workspace));
}

static void check(void) {
    errors();
    for (at_the_end = 0; at_the_end < 2; at_the_end++) {
        for (size_t count = 1; count <= COUNT + 1; count++) within_their_buffers(count);
        uint16_t *out = guarded(MATRIX_BYTES), *s = guarded(MATRIX_BYTES), *e = guarded(MATRIX_BYTES);
        REQUIRE(frodo_mul_add_sa_plus_e(out, s, e, guarded(16)) == 1 && frodo_mul_add_as_plus_e(e, s, e, guarded(16)) == 1);
    }
    puts("  ok");
}

int main(void) { return with_each_instruction_set(check, "this CPU lacks it"); }
