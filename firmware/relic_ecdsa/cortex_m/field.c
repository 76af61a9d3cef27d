/* The field's routines at their fixed length, in a form for which compilers use UMAAL and carry chains. */
#include "relic.h"
#include "relic_fp_low.h"

#define DIGITS RLC_FP_DIGS
#define EACH_DIGIT(i) _Pragma("GCC unroll 16") for (int i = 0; i < DIGITS; i++)
#define INLINE static inline __attribute__((always_inline))

/* Adds `factor` times `number` to `sum`, and returns the digit that is carried out. */
INLINE dig_t add_multiple(dig_t *sum, const dig_t *number, dig_t factor) {
    dig_t carry = 0;
    EACH_DIGIT(i) {
        dbl_t both = (dbl_t)number[i] * factor + sum[i] + carry;
        sum[i] = (dig_t)both;
        carry = (dig_t)(both >> RLC_DIG);
    }
    return carry;
}

INLINE dig_t add(dig_t *sum, const dig_t *a, const dig_t *b) {
    dbl_t both = 0;
    EACH_DIGIT(i) {
        both = (both >> RLC_DIG) + a[i] + b[i];
        sum[i] = (dig_t)both;
    }
    return (dig_t)(both >> RLC_DIG);
}

/* Returns whether it borrowed. */
INLINE dig_t subtract(dig_t *difference, const dig_t *a, const dig_t *b) {
    int64_t both = 0;
    EACH_DIGIT(i) {
        both = (both >> RLC_DIG) + a[i] - b[i];
        difference[i] = (dig_t)both;
    }
    return both < 0;
}

/* For a number below twice the prime, of which `carry` is the top digit. */
static void reduce_once(dig_t *result, const dig_t *number, dig_t carry, const dig_t *prime) {
    dig_t less[DIGITS];
    const dig_t *chosen = subtract(less, number, prime) > carry ? number : less;
    EACH_DIGIT(i) {
        result[i] = chosen[i];
    }
}

void fp_muln_low(dig_t *product, const dig_t *a, const dig_t *b) {
    EACH_DIGIT(i) {
        product[i] = 0;
    }
    _Pragma("GCC unroll 1") for (int row = 0; row < DIGITS; row++) {
        product[row + DIGITS] = add_multiple(product + row, a, b[row]);
    }
}

void fp_sqrn_low(dig_t *square, const dig_t *a) {
    fp_muln_low(square, a, a);
}

/* Montgomery's reduction, which uses `wide` up. */
void fp_rdcn_low(dig_t *result, dig_t *wide) {
    const dig_t *prime = fp_prime_get();
    dig_t inverse = *fp_prime_get_rdc();
    dbl_t top = 0;
    _Pragma("GCC unroll 1") for (int row = 0; row < DIGITS; row++) {
        top = (top >> RLC_DIG) + add_multiple(wide + row, prime, wide[row] * inverse) + wide[row + DIGITS];
        wide[row + DIGITS] = (dig_t)top;
    }
    reduce_once(result, wide + DIGITS, (dig_t)(top >> RLC_DIG), prime);
}

void fp_addm_low(dig_t *sum, const dig_t *a, const dig_t *b) {
    dig_t carry = add(sum, a, b);
    reduce_once(sum, sum, carry, fp_prime_get());
}

void fp_dblm_low(dig_t *twice, const dig_t *a) {
    fp_addm_low(twice, a, a);
}

void fp_subm_low(dig_t *difference, const dig_t *a, const dig_t *b) {
    if (subtract(difference, a, b)) {
        add(difference, difference, fp_prime_get());
    }
}
