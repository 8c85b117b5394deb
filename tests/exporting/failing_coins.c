/* Every function that draws coins, with a source that fails at each of its calls in turn.
 *
 * Under -DSYSTEM the source is a getrandom that is interrupted and reads short; otherwise it is a randombytes.
 */
#include <errno.h>
#include <sys/types.h>

#include "checks.h"

enum { COUNT = 3, FUNCTIONS = 6, WAYS_TO_FAIL = 3, COIN = 0x42 };

static uint8_t their_pk[COUNT * PK], pk[COUNT * PK], sk[COUNT * SK], ct[COUNT * CT], ss[COUNT * SS];
static int calls, failing_call = -1, way;

#ifdef SYSTEM
ssize_t getrandom(void *out, size_t length, unsigned flags) {
    (void)flags;
    if (calls++ == failing_call) return errno = way == 0 ? ENOSYS : way == 1 ? EPERM : EINTR, way < 2 ? -1 : 0;
    if (calls % 2) return errno = EINTR, -1;
    if (length > 29) length = 29;
    memset(out, COIN, length);
    return (ssize_t)length;
}
#else
int randombytes(unsigned char *out, unsigned long long length) {
    int fails = calls++ == failing_call;
    memset(out, fails ? 0 : COIN, fails && way == 2 ? length / 2 : length);
    return !fails ? 0 : way == 0 ? -1 : way == 1 ? 1 : 0;
}
#endif

static int call(int function, const uint8_t *coins) {
    calls = 0;
    switch (function) {
    case 0: return coins ? crypto_kem_keypair_derand(pk, sk, coins) : crypto_kem_keypair(pk, sk);
    case 1: return crypto_kem_keypair_batch(pk, sk, coins, COUNT, workspace);
    case 2: return coins ? crypto_kem_enc_derand(ct, ss, their_pk, coins) : crypto_kem_enc(ct, ss, their_pk);
    case 3: return crypto_kem_enc_batch(ct, ss, their_pk, coins, COUNT, workspace);
    case 4: return crypto_kem_enc_each(ct, ss, their_pk, coins, COUNT, workspace);
    default: return crypto_kem_enc_prepared(ct, ss, key, coins, COUNT, workspace);
    }
}

static int is_zeros(const uint8_t *start, size_t length) { return !start[0] && !memcmp(start, start + 1, length - 1); }

static void check(void) {
    static uint8_t coins[COUNT * (KEYGEN_COINS + ENCAPS_COINS)], expected[sizeof sk];
    memset(coins, COIN, sizeof coins);
    REQUIRE(!crypto_kem_keypair_batch(their_pk, sk, coins, COUNT, workspace) && !crypto_kem_prepare_pk(key, their_pk));
    for (int function = 0; function < FUNCTIONS; function++) {
        size_t count = function == 0 || function == 2 ? 1 : COUNT, length = count * (function < 2 ? SK : CT);
        uint8_t *result = function < 2 ? sk : ct;
        REQUIRE(call(function, coins) == 0);
        memcpy(expected, result, length);
        memset(result, 0, length);
        failing_call = -1;
        REQUIRE(call(function, NULL) == 0 && !memcmp(result, expected, length));
        for (failing_call = calls - 1; failing_call >= 0; failing_call--)
            for (way = 0; way < WAYS_TO_FAIL; way++) {
                REQUIRE(call(function, coins) == 0); /* so that the outputs hold usable results */
                REQUIRE(call(function, NULL) == FRODOKEM_NO_RANDOMNESS && is_zeros(result, length));
                REQUIRE(function < 2 ? is_zeros(pk, count * PK) : is_zeros(ss, count * SS));
            }
    }
    puts("  ok");
}

int main(void) { return with_each_instruction_set(check, "this CPU lacks it"); }
