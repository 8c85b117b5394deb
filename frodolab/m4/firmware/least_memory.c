/* In the manner of Howe et al.: eight entries of A are used up before the next eight are made. */
#include "frodo_kernel.h"

void KERNEL(uint16_t *out, const int16_t *s, operand other) {
    PANEL(panel, 8);
    start(other);
    for (unsigned i = 0; i < LINES; i++) {
        for (unsigned left = 0; left < WIDTH; left += 8) {
            const uint16_t *fetched = fetch(panel, other, i * WIDTH + left, 8);
            uint32_t a[8];
            for (unsigned j = 0; j < 8; j++) a[j] = fetched[j];
#pragma GCC unroll 1
            for (unsigned k = 0; k < 8; k++) {
#if ALONG
                uint32_t sum = 0;
                for (unsigned j = 0; j < 8; j++) sum += s[k * N + left + j] * a[j];
                out[K_STEP * k + X_STEP * i] += sum;
#else
                int32_t weight = s[k * N + i];
                for (unsigned j = 0; j < 8; j++) out[K_STEP * k + X_STEP * (left + j)] += weight * a[j];
#endif
            }
        }
    }
}
