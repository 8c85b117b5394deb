/* Add PANEL rows of y at a time to each row of the result, with AVX2 where the instruction set has it.
 *
 *     frodolab check examples/in_c.c:kernel
 *     frodolab explain examples/in_c.c:kernel rwcf --isa avx2
 *     frodolab sweep rwcf "examples/in_c.c:kernel(PANEL=[2, 4, 8])" -n 640 --batches 1-4 --isa avx2
 */
#include <stddef.h>
#include <stdint.h>
#ifdef __AVX2__
#include <immintrin.h>
#endif

#ifndef PANEL
#define PANEL 8
#endif

/* Returns how many columns it has done. */
static size_t add_panel(uint16_t *out, const uint16_t *x, const uint16_t *y, size_t n) {
    size_t j = 0;
#ifdef __AVX2__
    __m256i weights[PANEL];
    for (int p = 0; p < PANEL; p++) weights[p] = _mm256_set1_epi16((short)x[p]);
    for (; j + 16 <= n; j += 16) {
        __m256i sum = _mm256_loadu_si256((const __m256i *)(out + j));
        for (int p = 0; p < PANEL; p++) {
            __m256i entries = _mm256_loadu_si256((const __m256i *)(y + p * n + j));
            sum = _mm256_add_epi16(sum, _mm256_mullo_epi16(weights[p], entries));
        }
        _mm256_storeu_si256((__m256i *)(out + j), sum);
    }
#endif
    return j;
}

/* out (m x n) += x (m x k) * y (k x n) */
void kernel(uint16_t *out, const uint16_t *x, const uint16_t *y, size_t m, size_t k, size_t n) {
    for (size_t top = 0; top < k; top += PANEL) {
        size_t bottom = top + PANEL < k ? top + PANEL : k;
        for (size_t i = 0; i < m; i++) {
            size_t done = bottom - top == PANEL ? add_panel(out + i * n, x + i * k + top, y + top * n, n) : 0;
            for (size_t row = top; done < n && row < bottom; row++)
                for (size_t j = done; j < n; j++) out[i * n + j] += (uint32_t)x[i * k + row] * y[row * n + j];
        }
    }
}
