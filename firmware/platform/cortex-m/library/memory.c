/* Copying and filling by words, under C's names and those of Arm's run-time ABI. */
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define REPLACEABLE __attribute__((weak))
#define SAME_AS(name) __attribute__((weak, alias(#name)))

/* The compiler splits an access to it on a core that needs alignment. The stores are volatile so that it
 * neither unrolls the loops much nor makes them calls of these very functions. */
typedef uint32_t __attribute__((aligned(1))) word;

REPLACEABLE void *memcpy(void *restrict to, const void *restrict from, size_t bytes) {
    uint8_t *target = to;
    const uint8_t *source = from;
    for (; bytes >= sizeof(word); bytes -= sizeof(word), target += sizeof(word), source += sizeof(word)) {
        *(volatile word *)target = *(const word *)source;
    }
    while (bytes--) {
        *(volatile uint8_t *)target++ = *source++;
    }
    return to;
}

REPLACEABLE void *memset(void *to, int value, size_t bytes) {
    uint8_t *target = to;
    for (; bytes >= sizeof(word); bytes -= sizeof(word), target += sizeof(word)) {
        *(volatile word *)target = (uint8_t)value * 0x01010101u;
    }
    while (bytes--) {
        *(volatile uint8_t *)target++ = (uint8_t)value;
    }
    return to;
}

/* Its length comes before its value. */
static void fill(void *to, size_t bytes, int value) {
    memset(to, value, bytes);
}

static void clear(void *to, size_t bytes) {
    memset(to, 0, bytes);
}

static void copy(void *to, const void *from, size_t bytes) {
    memcpy(to, from, bytes);
}

static void move(void *to, const void *from, size_t bytes) {
    memmove(to, from, bytes);
}

void __aeabi_memcpy(void *, const void *, size_t) SAME_AS(copy);
void __aeabi_memcpy4(void *, const void *, size_t) SAME_AS(copy);
void __aeabi_memcpy8(void *, const void *, size_t) SAME_AS(copy);
void __aeabi_memmove(void *, const void *, size_t) SAME_AS(move);
void __aeabi_memmove4(void *, const void *, size_t) SAME_AS(move);
void __aeabi_memmove8(void *, const void *, size_t) SAME_AS(move);
void __aeabi_memset(void *, size_t, int) SAME_AS(fill);
void __aeabi_memset4(void *, size_t, int) SAME_AS(fill);
void __aeabi_memset8(void *, size_t, int) SAME_AS(fill);
void __aeabi_memclr(void *, size_t) SAME_AS(clear);
void __aeabi_memclr4(void *, size_t) SAME_AS(clear);
void __aeabi_memclr8(void *, size_t) SAME_AS(clear);
