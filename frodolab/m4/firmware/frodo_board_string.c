/* The functions of string.h, also under the names by which the compiler calls them. */
#include <stdint.h>
#include <string.h>

#define REPLACEABLE __attribute__((weak)) /* by a user's function of the same name */

typedef uint32_t __attribute__((may_alias, aligned(1))) any_word; /* the core loads single words at any address */

REPLACEABLE void *memcpy(void *to, const void *from, size_t length) {
    uint8_t *t = to;
    const uint8_t *f = from;
    for (; length >= 4; length -= 4, t += 4, f += 4) *(any_word *)t = *(const any_word *)f;
    while (length--) *t++ = *f++;
    return to;
}

REPLACEABLE void *memmove(void *to, const void *from, size_t length) {
    if ((uintptr_t)to <= (uintptr_t)from) return memcpy(to, from, length);
    while (length--) ((uint8_t *)to)[length] = ((const uint8_t *)from)[length];
    return to;
}

REPLACEABLE void *memset(void *to, int value, size_t length) {
    uint8_t *t = to;
    for (; length >= 4; length -= 4, t += 4) *(any_word *)t = (uint8_t)value * 0x01010101u;
    while (length--) *t++ = value;
    return to;
}

REPLACEABLE int memcmp(const void *one, const void *other, size_t length) {
    for (const uint8_t *a = one, *b = other; length; length--, a++, b++)
        if (*a != *b) return *a - *b;
    return 0;
}

#define FOR_ALIGNMENT(bytes) \
    REPLACEABLE void __aeabi_memcpy##bytes(void *to, const void *from, size_t length) { memcpy(to, from, length); } \
    REPLACEABLE void __aeabi_memmove##bytes(void *to, const void *from, size_t length) { memmove(to, from, length); } \
    REPLACEABLE void __aeabi_memset##bytes(void *to, size_t length, int value) { memset(to, value, length); } \
    REPLACEABLE void __aeabi_memclr##bytes(void *to, size_t length) { memset(to, 0, length); }
FOR_ALIGNMENT()
FOR_ALIGNMENT(4)
FOR_ALIGNMENT(8)
