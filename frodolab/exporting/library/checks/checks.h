/* What the three checks share. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "programs.h"

enum {
    PK = CRYPTO_PUBLICKEYBYTES, SK = CRYPTO_SECRETKEYBYTES, CT = CRYPTO_CIPHERTEXTBYTES, SS = CRYPTO_BYTES,
    KEYGEN_COINS = CRYPTO_KEYPAIRCOINBYTES, ENCAPS_COINS = CRYPTO_ENCCOINBYTES,
    N = FRODOKEM_N, NBAR = FRODOKEM_NBAR,
    MANY = 2 * LARGEST_BATCH - 1, MANY_KEYS = 15 /* counts that take a program of every size */
};

static uint8_t workspace[FRODOKEM_WORKSPACE_BYTES], key[FRODOKEM_PREPARED_BYTES];

#define REQUIRE(condition) ((condition) ? (void)0 : fail(__FILE__, __LINE__, #condition))

static void fail(const char *file, int line, const char *condition) {
    printf("FAILED with %s, at %s:%d: %s\n", crypto_kem_isa(), file, line, condition);
    exit(1);
}

/* Returns the exit status. To check nothing is a failure. */
static int with_each_instruction_set(void (*check)(void), const char *why_not) {
    int checked = 0;
    setvbuf(stdout, NULL, _IOLBF, 0);
    for (const backend *const *code = frodokem_backends; *code; code++) {
        if (!frodokem_runs_here(*code)) {
            printf("%s with %s: NOT RUN, since %s\n", CRYPTO_ALGNAME, (*code)->name, why_not);
            continue;
        }
        printf("%s with %s\n", CRYPTO_ALGNAME, (*code)->name);
        frodokem_use(*code);
        check();
        checked++;
    }
    return checked ? 0 : 1;
}
