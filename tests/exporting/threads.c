/* Eight threads make the library's first calls at once, and share one prepared key. Each prints its secrets. */
#include <pthread.h>

#include "checks.h"

enum { THREADS = 8, ROUNDS = 20, COUNT = 3 };

static pthread_barrier_t all_ready;
static uint8_t secrets[THREADS][SS], first_sk[SK];

static void *work(void *argument) {
    size_t number = (size_t)argument;
    uint8_t coins[COUNT * ENCAPS_COINS + KEYGEN_COINS], pk[PK], sk[SK], ct[COUNT * CT], sent[COUNT * SS], got[COUNT * SS];
    uint8_t *room = malloc(FRODOKEM_WORKSPACE_BYTES + number);
    memset(coins, (int)number, sizeof coins);
    pthread_barrier_wait(&all_ready);
    for (int round = 0; round < ROUNDS; round++) {
        REQUIRE(!crypto_kem_keypair_derand(pk, sk, coins) && !crypto_kem_enc_derand(ct, sent, pk, coins));
        REQUIRE(!crypto_kem_dec(got, ct, sk) && !memcmp(sent, got, SS));
        REQUIRE(round == 0 || !memcmp(got, secrets[number], SS));
        memcpy(secrets[number], got, SS);
    }
    if (number == 0) REQUIRE(!crypto_kem_prepare_sk(key, memcpy(first_sk, sk, SK)));
    pthread_barrier_wait(&all_ready);
    for (int round = 0; round < ROUNDS; round++) {
        REQUIRE(!crypto_kem_enc_prepared(ct, sent, key, NULL, COUNT, room + number));
        REQUIRE(!crypto_kem_dec_batch(got, ct, first_sk, COUNT, room + number) && !memcmp(sent, got, sizeof got));
    }
    free(room);
    return NULL;
}

int main(void) {
    pthread_t threads[THREADS];
    pthread_barrier_init(&all_ready, NULL, THREADS);
    for (size_t i = 0; i < THREADS; i++) pthread_create(&threads[i], NULL, work, (void *)i);
    for (size_t i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
        for (size_t j = 0; j < SS; j++) printf("%02x", secrets[i][j]);
        puts("");
    }
    return 0;
}
