/* Read before each of RELIC's files: which of its routines give way to this folder's. */
#ifndef RELIC_OVERRIDES_H
#define RELIC_OVERRIDES_H

#include "curve.h"
#include "multiply.h"
#include "relic_types.h"

/* msp-asm's, in either arithmetic */
#if HAS_ASSEMBLY_PRODUCTS
#pragma weak fp_muln_low
#pragma weak fp_sqrn_low
#endif

#if OPTION_ARITHMETIC_JOULETUNE && WSIZE == 32
/* cortex_m/field.c */
#pragma weak fp_muln_low
#pragma weak fp_sqrn_low
#pragma weak fp_rdcn_low
#pragma weak fp_addm_low
#pragma weak fp_subm_low
#pragma weak fp_dblm_low

#elif OPTION_ARITHMETIC_JOULETUNE
/* field.S */
#pragma weak fp_addm_low
#pragma weak fp_subm_low
#pragma weak fp_dblm_low
#pragma weak fp_addn_low
#pragma weak fp_subn_low
#pragma weak fp_copy
#pragma weak fp_is_zero
#if HAS_ASSEMBLY_REDUCTION
#pragma weak fp_rdc_quick
#endif

/* digits.S */
#pragma weak bn_addn_low
#pragma weak bn_subn_low
#pragma weak bn_rsh1_low
#pragma weak bn_lshb_low
#pragma weak bn_rshb_low
#pragma weak bn_mul1_low
#pragma weak dv_cmp
#pragma weak dv_copy
#pragma weak dv_zero

/* RELIC's own macro divides 32 bits by 32. */
uint32_t divide_32_by_16(uint32_t dividend, uint16_t divisor);
#undef RLC_DIV_DIG
#define RLC_DIV_DIG(Q, R, H, L, D) SPLIT_DIGITS(R, Q, divide_32_by_16((uint32_t)(H) << 16 | (L), D))

#elif OPTION_MULTIPLIER_HARDWARE
/* The rest of msp-asm */
#pragma weak bn_addn_low
#pragma weak bn_subn_low
#pragma weak bn_rsh1_low
#pragma weak fp_add1_low
#pragma weak fp_addn_low
#pragma weak fp_addd_low
#pragma weak fp_sub1_low
#pragma weak fp_subn_low
#pragma weak fp_subd_low
#pragma weak fp_dbln_low
#pragma weak fp_rdcs_low
#endif

#if WSIZE == 16
/* A union, because GCC calls a loop for a shift by 16. */
union two_digits {
    uint32_t both;
    uint16_t digit[2];
};

#define SPLIT_DIGITS(HIGH, LOW, VALUE)    \
    do {                                  \
        union two_digits split = {VALUE}; \
        (HIGH) = split.digit[1];          \
        (LOW) = split.digit[0];           \
    } while (0)

/* RELIC's own macro multiplies twice, once for each half and each time as 32 x 32 bits. */
#undef RLC_MUL_DIG
#define RLC_MUL_DIG(H, L, A, B) SPLIT_DIGITS(H, L, multiply_16x16(A, B))
#endif

#endif
