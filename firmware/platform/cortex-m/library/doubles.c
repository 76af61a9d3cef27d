/* What a single-precision FPU leaves to Arm's run-time ABI. Its helpers take and give floats in the
 * registers of integers, so these work on bit patterns. */
#include <stdbool.h>
#include <stdint.h>

/* ieee754.h asks only for the whole product of two significands. */
static inline void multiply_words(uint16_t *product, int kept, const uint16_t *a, const uint16_t *b,
                                  int words) {
    const uint32_t *left = (const uint32_t *)a, *right = (const uint32_t *)b;
    uint32_t *result = (uint32_t *)product;
    for (int i = 0; i < words / 2; i++) {
        uint64_t sum = 0;
        for (int j = 0; j < words / 2; j++) {
            sum = (uint64_t)left[i] * right[j] + result[i + j] + (sum >> 32);
            result[i + j] = (uint32_t)sum;
        }
        result[i + kept / 4] = (uint32_t)(sum >> 32);
    }
}

#pragma GCC diagnostic ignored "-Wunused-function" /* the FPU does most of what there is for floats */
#define WIDEN widen_f32
#define NARROW narrow_f64
#include "ieee754_both.h"

#define SAME_AS(name) __attribute__((alias(#name)))

uint64_t __aeabi_dadd(uint64_t a, uint64_t b) SAME_AS(add_f64);
uint64_t __aeabi_dsub(uint64_t a, uint64_t b) SAME_AS(subtract_f64);
uint64_t __aeabi_dmul(uint64_t a, uint64_t b) SAME_AS(multiply_f64);
uint64_t __aeabi_ddiv(uint64_t a, uint64_t b) SAME_AS(divide_f64);
uint64_t __aeabi_f2d(uint32_t x) SAME_AS(widen_f32);
uint32_t __aeabi_d2f(uint64_t x) SAME_AS(narrow_f64);

#define COMPARISON(name, expression)   \
    int name(uint64_t a, uint64_t b) { \
        return expression;             \
    }

/* A NaN compares as greater, whichever side it is on. */
COMPARISON(__aeabi_dcmpeq, compare_f64(a, b) == 0)
COMPARISON(__aeabi_dcmplt, compare_f64(a, b) < 0)
COMPARISON(__aeabi_dcmple, compare_f64(a, b) <= 0)
COMPARISON(__aeabi_dcmpgt, compare_f64(b, a) < 0)
COMPARISON(__aeabi_dcmpge, compare_f64(b, a) <= 0)
COMPARISON(__aeabi_dcmpun, is_nan_f64(a) || is_nan_f64(b))

#define CONVERSION(name, to, from, expression) \
    to name(from x) {                          \
        return (to)(expression);               \
    }

CONVERSION(__aeabi_l2f, uint32_t, int64_t, f32_from_wide(x < 0, x))
CONVERSION(__aeabi_ul2f, uint32_t, uint64_t, f32_from_wide(false, x))
CONVERSION(__aeabi_i2d, uint64_t, int32_t, from_integer_f64(x < 0, x))
CONVERSION(__aeabi_ui2d, uint64_t, uint32_t, from_integer_f64(false, x))
CONVERSION(__aeabi_l2d, uint64_t, int64_t, from_integer_f64(x < 0, x))
CONVERSION(__aeabi_ul2d, uint64_t, uint64_t, from_integer_f64(false, x))

CONVERSION(__aeabi_f2lz, int64_t, uint32_t, to_integer_f64(widen_f32(x)))
CONVERSION(__aeabi_f2ulz, uint64_t, uint32_t, to_integer_f64(widen_f32(x)))
CONVERSION(__aeabi_d2iz, int32_t, uint64_t, to_integer_f64(x))
CONVERSION(__aeabi_d2uiz, uint32_t, uint64_t, to_integer_f64(x))
CONVERSION(__aeabi_d2lz, int64_t, uint64_t, to_integer_f64(x))
CONVERSION(__aeabi_d2ulz, uint64_t, uint64_t, to_integer_f64(x))
