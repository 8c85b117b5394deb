/* make bench: the median time of each operation, from rounds that take them all in turn.
 *
 * Many machines have no counter of core cycles, and the time-stamp counter is not one. So the cycles are estimated from
 * the time, by the speed of a chain of additions that take one cycle each.
 */
#define _POSIX_C_SOURCE 199309L
#include <time.h>

#include "checks.h"

enum { ROUNDS = 51, BATCH = LARGEST_BATCH, KEYS = 64 };
enum {
    KEYPAIR, ENC, DEC, SA, AS, PREPARE_SK, ENC_PREPARED, DEC_PREPARED, ENC_BATCH, DEC_BATCH, KEYPAIR_BATCH, ENC_EACH,
    DEC_EACH, OPERATIONS
};

static const struct {
    const char *name;
    int count;
} operation[OPERATIONS] = {
    {"keypair", 1}, {"enc", 1}, {"dec", 1}, {"S'A + E'", 1}, {"AS + E", 1}, {"prepare_sk", 1}, {"enc_prepared", 1},
    {"dec_prepared", 1}, {"enc_batch", BATCH}, {"dec_batch", BATCH}, {"keypair_batch", KEYS}, {"enc_each", KEYS},
    {"dec_each", KEYS},
};

static uint8_t pk[KEYS * PK], sk[KEYS * SK], ct[BATCH * CT], ss[BATCH * SS];
static uint16_t out[NBAR * N], s[NBAR * N], e[NBAR * N];

static int run(int which) {
    switch (which) {
    case KEYPAIR: return crypto_kem_keypair(pk, sk);
    case ENC: return crypto_kem_enc(ct, ss, pk);
    case DEC: return crypto_kem_dec(ss, ct, sk);
    case SA: return frodo_mul_add_sa_plus_e(out, s, e, pk) - 1;
    case AS: return frodo_mul_add_as_plus_e(out, s, e, pk) - 1;
    case PREPARE_SK: return crypto_kem_prepare_sk(key, sk);
    case ENC_PREPARED: return crypto_kem_enc_prepared(ct, ss, key, NULL, 1, workspace);
    case DEC_PREPARED: return crypto_kem_dec_prepared(ss, ct, key, 1, workspace);
    case ENC_BATCH: return crypto_kem_enc_batch(ct, ss, pk, NULL, BATCH, workspace);
    case DEC_BATCH: return crypto_kem_dec_batch(ss, ct, sk, BATCH, workspace);
    case KEYPAIR_BATCH: return crypto_kem_keypair_batch(pk, sk, NULL, KEYS, workspace);
    case ENC_EACH: return crypto_kem_enc_each(ct, ss, pk, NULL, KEYS, workspace);
    default: return crypto_kem_dec_each(ss, ct, sk, KEYS, workspace);
    }
}

static double seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

#ifdef __x86_64__
#define ADDITION "add %1, %0"
#else
#define ADDITION "add %0, %0, %1"
#endif

static double cycles_a_second(void) {
    uint64_t sum = 0;
    double start = seconds();
    for (uint64_t turn = 0; turn < 2000; turn++) __asm__ volatile(".rept 200\n" ADDITION "\n.endr" : "+r"(sum) : "r"(turn));
    return 2000 * 200 / (seconds() - start);
}

static int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median(double *values, int count) {
    qsort(values, (size_t)count, sizeof *values, ascending);
    return values[count / 2];
}

static void measure(void) {
    static double times[OPERATIONS][ROUNDS], clocks[ROUNDS];
    int rounds = 0;
    for (double start = seconds(); rounds < ROUNDS && (rounds < 3 || seconds() - start < 4); rounds++) {
        for (int which = 0; which < OPERATIONS; which++) {
            if (operation[which].count == 1) REQUIRE(run(which) == 0); /* so that it finds its own data in the caches */
            double before = seconds();
            REQUIRE(run(which) == 0);
            times[which][rounds] = (seconds() - before) / operation[which].count;
        }
        clocks[rounds] = cycles_a_second();
    }
    double clock = median(clocks, rounds);
    printf("  %-14s %6s %14s %14s\n", "operation", "count", "microseconds", "cycles");
    for (int which = 0; which < OPERATIONS; which++) {
        double time = median(times[which], rounds);
        printf("  %-14s %6d %14.1f %14.0f\n", operation[which].name, operation[which].count, 1e6 * time, clock * time);
    }
    printf("  For one operation. Times are measured, as medians of %d; cycles are estimated at %.2f GHz.\n", rounds,
           clock / 1e9);
}

int main(void) { return with_each_instruction_set(measure, "this CPU lacks it"); }
