/* Numbers are big-endian on the wire.
 * scalar-mul takes k and the x of a point P, 24 bytes each, and gives the affine x of kP. It refuses x = 0.
 * sha1 takes up to 55 bytes, which is one block. It is here to be measured, and does not resist collisions.
 * xorshift takes a 32-bit state that is not 0, and gives the next six states.
 */
#include "workload.h"

#include <string.h>

#include "ladder.h"
#include "sha1.h"
#include "xorshift.h"

union workspace workspace;

static struct job *current;

static void reverse_each(uint8_t *bytes, size_t length, size_t size) {
    for (uint8_t *end = bytes + length; bytes < end; bytes += size) {
        for (uint8_t *low = bytes, *high = bytes + size - 1; low < high; low++, high--) {
            uint8_t byte = *low;
            *low = *high;
            *high = byte;
        }
    }
}

static bool is_zero(const uint8_t *bytes, size_t length) {
    uint8_t any = 0;
    while (length--) {
        any |= *bytes++;
    }
    return !any;
}

static enum status give(const void *numbers, size_t length, size_t size) {
    memcpy(current->data, numbers, length);
    reverse_each(current->data, length, size);
    current->length = length;
    return STATUS_OK;
}

static void scalar_mul(void) {
    number *operands = (void *)current->data;
    ladder_multiply(operands[0], operands[1]);
}

static void sha1(void) {
    sha1_hash(current->data, current->length);
}

static void xorshift(void) {
    xorshift_fill(*(uint32_t *)(void *)current->data);
}

static bool lies_between_zero_and(const number limit, const uint8_t *bytes) {
    memcpy(ELEMENT(0), bytes, sizeof(number));
    return number_subtract_if(ELEMENT(0), limit, ALWAYS) && !is_zero(bytes, sizeof(number));
}

static bool unpack_operands(uint8_t *data) {
    static const number prime = {0xFFFF, 0xFFFF, 0xFFFF, 0xFFFF, 0xFFFE, 0xFFFF,
                                 0xFFFF, 0xFFFF, 0xFFFF, 0xFFFF, 0xFFFF, 0xFFFF};
    reverse_each(data, 2 * sizeof(number), sizeof(number));
    return lies_between_zero_and(ladder_order, data) && lies_between_zero_and(prime, data + sizeof(number));
}

enum status workload_run(struct job *job) {
    current = job;
    if (job->operation == OPERATION_SCALAR_MUL && job->length == 2 * sizeof(number) &&
        unpack_operands(job->data)) {
        measure(scalar_mul);
        return give(ELEMENT(0), sizeof(number), sizeof(number));
    }
    if (job->operation == OPERATION_SHA1 && job->length <= SHA1_LONGEST_MESSAGE) {
        measure(sha1);
        return give(workspace.sha1.digest, sizeof workspace.sha1.digest, sizeof(uint32_t));
    }
    if (job->operation == OPERATION_XORSHIFT && job->length == sizeof(uint32_t) &&
        !is_zero(job->data, job->length)) {
        reverse_each(job->data, job->length, job->length);
        measure(xorshift);
        return give(workspace.random, sizeof workspace.random, sizeof(uint32_t));
    }
    return STATUS_BAD_ARGUMENT;
}
