/* Both formats of ieee754.h, and the conversions between them, which are named WIDEN and NARROW. */

#define BITS uint32_t
#define WIDTH 32
#define FRACTION_BITS 23
#define NAMED(name) name##_f32
#include "ieee754.h"

#define BITS uint64_t
#define WIDTH 64
#define FRACTION_BITS 52
#define NAMED(name) name##_f64
#include "ieee754.h"

#define BIAS_DIFFERENCE (1023 - 127)
#define INFINITE_F32 0x7F800000ul
#define INFINITE_F64 0x7FF0000000000000ull

uint64_t WIDEN(uint32_t x) {
    if ((x & INFINITE_F32) == INFINITE_F32) {
        return (uint64_t)(x | INFINITE_F64 >> 32 | (is_nan_f32(x) ? 1ul << 19 : 0)) << 32;
    }
    int exponent;
    uint64_t significand = (uint64_t)unpack_f32(x, &exponent) << 32;
    return pack_f64((int32_t)x < 0, exponent + BIAS_DIFFERENCE, significand);
}

static uint32_t high_half_sticky(uint64_t value) {
    return (uint32_t)(value >> 32) | !!(uint32_t)value;
}

uint32_t NARROW(uint64_t x) {
    if (is_nan_f64(x)) {
        return INFINITE_F32 | 1ul << 22;
    }
    int exponent;
    uint32_t significand = high_half_sticky(unpack_f64(x, &exponent));
    return pack_f32((int64_t)x < 0, exponent - BIAS_DIFFERENCE, significand);
}

/* Going through a double would round twice. */
static uint32_t f32_from_wide(bool negative, uint64_t value) {
    int exponent = 127 + 62;
    uint64_t significand = normalise_f64(negative ? -value : value, &exponent);
    return pack_f32(negative, exponent, high_half_sticky(significand));
}
