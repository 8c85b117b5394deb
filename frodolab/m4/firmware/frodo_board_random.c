/* The emulator's randombytes. It finds an operation's coins where the board has its random number generator. */
#include <stddef.h>
#include <stdint.h>

__attribute__((weak)) int randombytes(uint8_t *out, size_t length) {
    volatile struct {
        uint32_t drawn;
        uint8_t coins[];
    } *source = (volatile void *)0x50060000;
    for (size_t i = 0; i < length; i++) out[i] = source->coins[source->drawn + i];
    source->drawn += length;
    return 0;
}

int PQCLEAN_randombytes(uint8_t *out, size_t length) __attribute__((weak, alias("randombytes"))); /* as pqm4 calls it */
