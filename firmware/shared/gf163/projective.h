/* López and Dahab's Montgomery ladder on NIST's B-163, on x = X / Z alone.
 *
 * Whoever includes this defines scalar_byte and before_step. All is static, so that the compiler knows the
 * addresses. */
#ifndef PROJECTIVE_H
#define PROJECTIVE_H

#include <string.h>

#include "field.h"

struct projective {
    element x, z;
};

static uint8_t scalar_byte(const uint8_t *scalar, uint8_t index);
static void before_step(uint8_t bit_index);

static const element FOURTH_ROOT_OF_B = {0x04, 0xB4, 0x8B, 0x13, 0x09, 0x96, 0x15, 0x94, 0x42, 0x10, 0x33,
                                         0x5D, 0x03, 0x3A, 0x2F, 0xCB, 0xF7, 0x1E, 0x4E, 0x2C, 0x07};

/* The ladder holds two multiples of the base, `low` and this one, which differ by the base. */
static struct projective high;

/* A build whose hardware holds whole elements brings its own `climb`. */
#ifdef OWN_LADDER
#include "own_ladder.h"
#else
static element spare;

static void multiply(element product, const element left, const element right) {
    field_prepare(right);
    field_multiply_prepared(product, left);
}

static void swap_if(struct projective *low, uint8_t condition) {
    field_swap_if(low->x, high.x, condition);
    field_swap_if(low->z, high.z, condition);
}

/* Adds low to high, and doubles low. Three of the six products share one table. */
static void step(struct projective *low, const element base_x) {
    multiply(high.z, low->x, high.z);
    field_prepare(low->z);
    field_multiply_prepared(high.x, high.x);
    field_multiply_prepared(spare, FOURTH_ROOT_OF_B);
    field_multiply_prepared(low->z, low->x);

    field_square(low->z, low->z);
    field_add(low->x, spare);
    field_square(low->x, low->x);
    field_square(low->x, low->x);

    multiply(spare, high.x, high.z);
    field_add(high.z, high.x);
    field_square(high.z, high.z);
    multiply(high.x, high.z, base_x);
    field_add(high.x, spare);
}

/* Leaves the scalar times the base in `low`, in constant time. */
static void climb(struct projective *low, const uint8_t *scalar, const element base_x) {
    /* The formulas hold at infinity, (1 : 0), so leading zeros are steps like any other. */
    memset(low, 0, sizeof *low);
    memset(high.z, 0, FIELD_BYTES);
    memcpy(high.x, base_x, FIELD_BYTES);
    low->x[0] = high.z[0] = 1;

    uint8_t swapped = 0;
    for (uint8_t index = FIELD_BITS; index-- > 0;) {
        before_step(index);
        uint8_t bit = scalar_byte(scalar, index / 8) >> index % 8 & 1;
        swap_if(low, swapped ^ bit);
        swapped = bit;
        step(low, base_x);
    }
    swap_if(low, swapped);
}
#endif

#endif
