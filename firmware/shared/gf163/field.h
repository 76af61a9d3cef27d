/* GF(2^163) modulo z^163 + z^7 + z^6 + z^3 + 1, in constant time. Any result may be one of the operands. */
#ifndef FIELD_H
#define FIELD_H

#include <stdint.h>

#define FIELD_BITS 163
#define FIELD_BYTES 21

/* Little-endian, with the top five bits clear. */
typedef uint8_t element[FIELD_BYTES];

#ifdef FIELD_INLINE
#include "field_inline.h"
#else
void field_add(element sum, const element term);
void field_square(element square, const element root);

/* Makes the comb's table, which serves until the next is made. */
void field_prepare(const element factor);
void field_multiply_prepared(element product, const element other_factor);

/* Conditions are 0 or 1. */
void field_swap_if(element one, element other, uint8_t condition);
uint8_t field_is_zero(const element value);
#endif

#endif
