/* Our own kernel. The paper's routines load each word of s for one multiplication; these use it for two. */
#include "frodo_kernel.h"

void a_next_rows(uint16_t *out, unsigned count); /* AES with two of its ten rounds from a table */
void four_by_two(uint16_t *out, const int16_t *s, const uint16_t *a);
void chunk_pairs(uint16_t *out, const int16_t *s, const uint16_t *a);

enum { HEIGHT = ALONG ? 2 : 8 };

void KERNEL(uint16_t *out, const int16_t *s, operand other) {
    PANEL(panel, HEIGHT * WIDTH);
    start(other);
    for (unsigned i = 0; i < LINES; i += HEIGHT) {
#if FRODO_AES && !STORED
        const uint16_t *a = panel;
        a_next_rows(panel, HEIGHT);
#else
        const uint16_t *a = fetch(panel, other, i * WIDTH, HEIGHT * WIDTH);
#endif
#if ALONG
        for (unsigned k = 0; k < 8; k += 4) four_by_two(out + K_STEP * k + X_STEP * i, s + k * N, a);
#else
        chunk_pairs(out, s + i, a);
#endif
    }
}
