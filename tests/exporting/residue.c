/* Runs each operation with two different secrets. What it leaves on the stack, in the workspace and in the registers must
 * be the same both times, and it must keep within its stated stack. */
#define _GNU_SOURCE
#include <signal.h>
#include <ucontext.h>

#include "checks.h"

enum { PAINT = 0xA5, STACK = FRODOKEM_STACK_BYTES + (1 << 16), COUNT = 3, OPERATIONS = 13 };

static uint8_t stack[STACK], first_stack[STACK], first_workspace[sizeof workspace];
static uint8_t coins[COUNT * (KEYGEN_COINS + ENCAPS_COINS)], pk[COUNT * PK], sk[COUNT * SK], ct[COUNT * CT], ss[COUNT * SS];
static uint8_t first_pk[sizeof pk], right_sk[sizeof sk];
static uint16_t out[NBAR * N], s[NBAR * N], e[NBAR * N];
static ucontext_t outside, inside;
static int operation, status;

static int operate(void) {
    switch (operation) {
    case 0: return crypto_kem_enc_derand(ct, ss, pk, coins);
    case 1: return crypto_kem_enc(ct, ss, pk);
    case 2: return crypto_kem_dec(ss, ct, sk);
    case 3: return crypto_kem_enc_batch(ct, ss, pk, NULL, COUNT, workspace);
    case 4: return crypto_kem_dec_batch(ss, ct, sk, COUNT, workspace);
    case 5: return crypto_kem_enc_each(ct, ss, pk, coins, COUNT, workspace);
    case 6: return crypto_kem_dec_each(ss, ct, sk, COUNT, workspace);
    case 7: return crypto_kem_prepare_sk(key, sk);
    case 8: return crypto_kem_prepare_sk(key, sk) || crypto_kem_dec_prepared(ss, ct, key, COUNT, workspace);
    case 9: return frodo_mul_add_sa_plus_e(out, s, e, pk) - 1;
    case 10: return frodo_mul_add_as_plus_e(out, s, e, pk) - 1;
    case 11: return crypto_kem_keypair(pk, sk);
    default: return crypto_kem_keypair_batch(pk, sk, NULL, COUNT, workspace);
    }
}

/* x86 saves a note of which sets of registers are in use. It changes when the system preempts us, and is no register. */
static uint8_t *in_use;

static void find_the_note(int number, siginfo_t *info, void *context) {
    (void)number, (void)info, (void)context;
#ifdef __x86_64__
    enum { XSTATE_BV = 512 };
    in_use = (uint8_t *)((ucontext_t *)context)->uc_mcontext.fpregs + XSTATE_BV;
#endif
}

/* A signal writes every register to its own stack, which is the bottom of ours. */
static void operate_and_show_registers(void) {
    status = operate();
    raise(SIGUSR1);
}

static uint8_t secret;

static void fill(void *start, size_t length) {
    for (size_t i = 0; i < length; i++) ((volatile uint8_t *)start)[i] = (uint8_t)(secret * (i % 251 + 1));
}

int randombytes(unsigned char *start, unsigned long long length) {
    fill(start, length);
    return 0;
}

static void run_with(uint8_t new_secret) {
    secret = new_secret;
    fill(coins, sizeof coins), fill(s, sizeof s), fill(e, sizeof e);
    for (size_t i = 0; i < NBAR * N; i++) s[i] = (uint16_t)(s[i] % 25 - 12); /* which every strategy takes */
    memcpy(sk, right_sk, sizeof sk);
    for (size_t i = 0; i < COUNT; i++) fill(sk + i * SK, SS), fill(sk + i * SK + SS + PK, sizeof s);
    memset(stack, PAINT, sizeof stack);
    memset(workspace, PAINT, sizeof workspace);
    static ucontext_t start;
    static int started;
    if (!started++) getcontext(&start);
    inside = start; /* so that both runs begin with the same registers */
    inside.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    inside.uc_link = &outside;
    makecontext(&inside, operate_and_show_registers, 0);
    for (const backend *const *code = frodokem_backends; *code; code++)
        if (frodokem_runs_here(*code)) (*code)->clear_registers(); /* of what libc has left in the widest ones */
    swapcontext(&outside, &inside);
    if (in_use) memset(in_use, PAINT, sizeof(uint64_t));
    REQUIRE(status == 0);
}

/* KeyGen ends by copying pk, which is public. */
static size_t differences(const uint8_t *first, const uint8_t *second, size_t length) {
    size_t count = 0;
    for (size_t i = 0; i + 8 <= length; i += 8)
        if (memcmp(first + i, second + i, 8))
            count += !(memmem(first_pk, sizeof pk, first + i, 8) && memmem(pk, sizeof pk, second + i, 8));
    return count;
}

static void check(void) {
    enum { FOR_SIGNALS = 1 << 15 };
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = FOR_SIGNALS}, NULL);
    sigaction(SIGUSR1, &(struct sigaction){.sa_sigaction = find_the_note, .sa_flags = SA_ONSTACK | SA_SIGINFO}, NULL);
    secret = 1;
    REQUIRE(crypto_kem_keypair_batch(pk, right_sk, NULL, COUNT, workspace) == 0);
    for (operation = 0; operation < OPERATIONS; operation++) {
        run_with(3); /* the dynamic linker does its work in this one */
        run_with(5);
        memcpy(first_stack, stack, sizeof stack), memcpy(first_workspace, workspace, sizeof workspace);
        memcpy(first_pk, pk, sizeof pk);
        run_with(7);
        size_t on_stack = differences(first_stack + FOR_SIGNALS, stack + FOR_SIGNALS, STACK - FOR_SIGNALS);
        size_t in_registers = differences(first_stack, stack, FOR_SIGNALS);
        size_t in_workspace = differences(first_workspace, workspace, sizeof workspace), unused = FOR_SIGNALS;
        while (stack[unused] == PAINT) unused++;
        if (on_stack) printf("  operation %d leaves secrets on the stack\n", operation);
        if (in_registers) printf("  operation %d leaves secrets in registers\n", operation);
        if (in_workspace) printf("  operation %d leaves secrets in the workspace\n", operation);
        if (STACK - unused > FRODOKEM_STACK_BYTES) printf("  operation %d takes too much stack\n", operation);
    }
}

int main(void) { return with_each_instruction_set(check, "this CPU lacks it"); }
