/* The floating-point helpers that clang calls (MSP430 EABI, SLAA534). A float or double travels in the
 * same registers as an integer of its size, so they take and give bit patterns. */
#include <stdbool.h>

#include "multiply.h"

#define WIDEN __mspabi_cvtfd
#define NARROW __mspabi_cvtdf
#include "ieee754_both.h"

/* Those for two doubles have a calling convention of their own, and are in divide.S. */
uint32_t __mspabi_addf(uint32_t a, uint32_t b) __attribute__((alias("add_f32")));
uint32_t __mspabi_subf(uint32_t a, uint32_t b) __attribute__((alias("subtract_f32")));
uint32_t __mspabi_mpyf(uint32_t a, uint32_t b) __attribute__((alias("multiply_f32")));
uint32_t __mspabi_divf(uint32_t a, uint32_t b) __attribute__((alias("divide_f32")));
int __mspabi_cmpf(uint32_t a, uint32_t b) __attribute__((alias("compare_f32")));

int __unordsf2(uint32_t a, uint32_t b) {
    return is_nan_f32(a) || is_nan_f32(b);
}

int __unorddf2(uint64_t a, uint64_t b) {
    return is_nan_f64(a) || is_nan_f64(b);
}

#define CONVERSION(name, to, from, expression) \
    to __mspabi_##name(from x) {               \
        return (to)(expression);               \
    }

CONVERSION(fltlif, uint32_t, int32_t, from_integer_f32(x < 0, x))
CONVERSION(fltulf, uint32_t, uint32_t, from_integer_f32(false, x))
CONVERSION(fltllif, uint32_t, int64_t, f32_from_wide(x < 0, x))
CONVERSION(fltullf, uint32_t, uint64_t, f32_from_wide(false, x))
CONVERSION(fltlid, uint64_t, int32_t, from_integer_f64(x < 0, x))
CONVERSION(fltuld, uint64_t, uint32_t, from_integer_f64(false, x))
CONVERSION(fltllid, uint64_t, int64_t, from_integer_f64(x < 0, x))
CONVERSION(fltulld, uint64_t, uint64_t, from_integer_f64(false, x))

CONVERSION(fixfli, int32_t, uint32_t, to_integer_f32(x))
CONVERSION(fixful, uint32_t, uint32_t, to_integer_f32(x))
CONVERSION(fixflli, int64_t, uint32_t, to_integer_f64(__mspabi_cvtfd(x)))
CONVERSION(fixfull, uint64_t, uint32_t, to_integer_f64(__mspabi_cvtfd(x)))
CONVERSION(fixdli, int32_t, uint64_t, to_integer_f64(x))
CONVERSION(fixdul, uint32_t, uint64_t, to_integer_f64(x))
CONVERSION(fixdlli, int64_t, uint64_t, to_integer_f64(x))
CONVERSION(fixdull, uint64_t, uint64_t, to_integer_f64(x))
