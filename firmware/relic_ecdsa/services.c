/* What RELIC expects of the system under it. */
#include "services.h"

#include <string.h>

#include "ecdsa.h"
#include "relic.h"

/* Hashing the key and the digest along with the seed means that a repeated seed never gives two digests
 * the same nonce. */
static struct {
    uint8_t seed[SEED_BYTES];
    uint8_t operation;
    uint8_t counter;
    uint8_t input[sizeof(struct sign_input)];
} stream;

static size_t stream_bytes;

void random_restart(const struct job *job) {
    size_t kept = RLC_MIN(job->length, sizeof stream.input);
    memcpy(stream.seed, job->seed, SEED_BYTES);
    memcpy(stream.input, job->data, kept);
    stream.operation = job->operation;
    stream.counter = 0;
    stream_bytes = sizeof stream - sizeof stream.input + kept;
}

void rand_bytes(uint8_t *target, int size) {
    while (size > 0) {
        uint8_t block[RLC_MD_LEN];
        md_map(block, (const uint8_t *)&stream, stream_bytes);
        stream.counter++;
        memcpy(target, block, RLC_MIN((size_t)size, sizeof block));
        target += sizeof block;
        size -= (int)sizeof block;
    }
}

void rand_init(void) {}

void arch_init(void) {}

#if WSIZE == 32
int util_bits_dig(dig_t digit) {
    return digit ? 32 - __builtin_clz(digit) : 0;
}
#else
/* RELIC 0.6.0's own count is wrong for 16-bit digits. */
int util_bits_dig(dig_t digit) {
    int bits = digit > 0xFF ? 8 : 0;
    for (uint8_t top = (uint8_t)(bits ? digit >> 8 : digit); top; top >>= 1) {
        bits++;
    }
    return bits;
}
#endif

/* The characters of a number in any base up to 62, for reading the curve's constants. */
char util_conv_char(dig_t value) {
    return (char)(value < 10 ? '0' + value : value < 36 ? 'A' + value - 10 : 'a' + value - 36);
}
