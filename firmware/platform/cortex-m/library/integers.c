/* 64-bit shifts and division, for Arm's run-time ABI. */
#include <stdint.h>

union halves {
    uint64_t whole;
    struct {
        uint32_t low, high;
    };
};

uint64_t __aeabi_llsl(uint64_t value, int count) {
    union halves x = {value};
    if (count >= 32) {
        return (union halves){.high = x.low << (count - 32)}.whole;
    }
    return (union halves){.low = x.low << count, .high = x.high << count | x.low >> 1 >> (31 - count)}.whole;
}

uint64_t __aeabi_llsr(uint64_t value, int count) {
    union halves x = {value};
    if (count >= 32) {
        return x.high >> (count - 32);
    }
    return (union halves){.low = x.low >> count | x.high << 1 << (31 - count), .high = x.high >> count}.whole;
}

int64_t __aeabi_lasr(int64_t value, int count) {
    uint64_t sign = value < 0 ? UINT64_MAX : 0;
    return (int64_t)(__aeabi_llsr((uint64_t)value ^ sign, count) ^ sign);
}

/* One 16-bit digit of the quotient of `*rest` and the next `digit`, as in Knuth's algorithm D. */
static uint32_t quotient_digit(uint32_t *rest, uint32_t digit, uint32_t divisor) {
    uint32_t top = divisor >> 16, guess = *rest / top, spare = *rest - guess * top;
    while (spare <= 0xFFFF && (guess > 0xFFFF || guess * (divisor & 0xFFFF) > (spare << 16 | digit))) {
        guess--;
        spare += top;
    }
    *rest = (*rest << 16 | digit) - guess * divisor;
    return guess;
}

/* The quotient must fit 32 bits. */
static uint32_t divide_by_word(uint64_t dividend, uint32_t divisor) {
    int shift = __builtin_clz(divisor);
    union halves x = {dividend << shift};
    uint32_t rest = x.high, upper = quotient_digit(&rest, x.low >> 16, divisor << shift);
    return upper << 16 | quotient_digit(&rest, x.low & 0xFFFF, divisor << shift);
}

/* Division by zero gives zero, as the core's own does. */
uint64_t __divide_unsigned_64(uint64_t dividend, uint64_t divisor, uint64_t *remainder) {
    union halves a = {dividend}, b = {divisor}, quotient = {0};
    if (b.high) {
        /* The divisor's leading 32 bits give the quotient or one more. */
        int shift = __builtin_clz(b.high);
        uint32_t guess = divide_by_word(dividend >> 1, (uint32_t)(divisor << shift >> 32)) >> (31 - shift);
        quotient.low = guess ? guess - 1 : 0;
        quotient.low += dividend - quotient.low * divisor >= divisor;
    } else if (b.low && !a.high) {
        quotient.low = a.low / b.low;
    } else if (b.low) {
        quotient.high = a.high / b.low;
        a.high %= b.low;
        quotient.low = divide_by_word(a.whole, b.low);
    }
    *remainder = dividend - quotient.whole * divisor;
    return quotient.whole;
}

static uint64_t magnitude(int64_t value) {
    return value < 0 ? -(uint64_t)value : (uint64_t)value;
}

/* C rounds a quotient toward zero and gives a remainder the dividend's sign. */
uint64_t __divide_signed_64(int64_t dividend, int64_t divisor, uint64_t *remainder) {
    uint64_t quotient = __divide_unsigned_64(magnitude(dividend), magnitude(divisor), remainder);
    if (dividend < 0) {
        *remainder = -*remainder;
    }
    return (dividend < 0) != (divisor < 0) ? -quotient : quotient;
}
