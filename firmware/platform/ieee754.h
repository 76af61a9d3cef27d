/* IEEE 754 arithmetic on bit patterns, rounding to nearest even. It is included once for each format,
 * with BITS (the unsigned type), WIDTH, FRACTION_BITS and NAMED() set. */

#define SIGN ((BITS)1 << (WIDTH - 1))
#define TOP_EXPONENT ((1 << (WIDTH - 1 - FRACTION_BITS)) - 1)
#define BIAS (TOP_EXPONENT / 2)
#define INFINITE ((BITS)TOP_EXPONENT << FRACTION_BITS)
#define NOT_A_NUMBER (INFINITE | (BITS)1 << (FRACTION_BITS - 1))

/* While it is worked on, a significand has its leading one at LEAD and SPARE_BITS below its last digit.
 * The lowest of those is sticky: it records that something was shifted out. */
#define LEAD (SIGN >> 1)
#define SPARE_BITS (WIDTH - 2 - FRACTION_BITS)
#define INTEGER_EXPONENT (BIAS + WIDTH - 2) /* at which a significand is the number itself */

static bool NAMED(is_nan)(BITS x) {
    return (x & ~SIGN) > INFINITE;
}

#ifdef __ARM_FEATURE_CLZ /* such a core also shifts by any count at once */
static BITS NAMED(shift_out)(BITS significand, int count) {
    if (count <= 0 || count >= WIDTH) {
        return count <= 0 ? significand : significand != 0;
    }
    BITS kept = significand >> count;
    return kept | (kept << count != significand);
}

static BITS NAMED(normalise)(BITS significand, int *exponent) {
    if (!significand || significand >= LEAD) {
        return significand;
    }
    int count = (WIDTH == 32 ? __builtin_clz((uint32_t)significand) : __builtin_clzll(significand)) - 1;
    *exponent -= count;
    return significand << count;
}
#else
static BITS NAMED(shift_out)(BITS significand, int count) {
    for (; count > 0 && significand > 1; count--) {
        significand = significand >> 1 | (significand & 1);
    }
    return significand;
}

static BITS NAMED(normalise)(BITS significand, int *exponent) {
    for (; significand && significand < LEAD; significand <<= 1) {
        --*exponent;
    }
    return significand;
}
#endif

static BITS NAMED(unpack)(BITS x, int *exponent) {
    int stored = (int)(x >> FRACTION_BITS) & TOP_EXPONENT;
    *exponent = stored ? stored : 1;
    return NAMED(normalise)((x << SPARE_BITS & (LEAD - 1)) | (stored ? LEAD : 0), exponent);
}

static BITS NAMED(pack)(bool negative, int exponent, BITS significand) {
    BITS sign = negative ? SIGN : 0;
    if (significand & SIGN) {
        significand = NAMED(shift_out)(significand, 1);
        exponent++;
    }
    significand = NAMED(normalise)(significand, &exponent);
    if (!significand || exponent >= TOP_EXPONENT) {
        return significand ? sign | INFINITE : sign;
    }
    if (exponent < 1) {
        significand = NAMED(shift_out)(significand, 1 - exponent);
        exponent = 1;
    }
    significand += (1u << (SPARE_BITS - 1)) - 1 + ((unsigned)significand >> SPARE_BITS & 1);
    /* The leading one, and a carry from rounding, add themselves to the exponent. */
    return sign | (((BITS)(exponent - 1) << FRACTION_BITS) + (significand >> SPARE_BITS));
}

BITS NAMED(add)(BITS a, BITS b) {
    if ((a & ~SIGN) < (b & ~SIGN)) {
        return NAMED(add)(b, a);
    }
    bool opposed = (a ^ b) & SIGN;
    if ((a & ~SIGN) >= INFINITE) {
        return (a ^ b) == SIGN ? NOT_A_NUMBER : a;
    }
    int exponent, smaller_exponent;
    BITS sum = NAMED(unpack)(a, &exponent), smaller = NAMED(unpack)(b, &smaller_exponent);
    smaller = NAMED(shift_out)(smaller, exponent - smaller_exponent);
    sum = opposed ? sum - smaller : sum + smaller;
    return NAMED(pack)(a & SIGN && (sum || !opposed), exponent, sum);
}

BITS NAMED(subtract)(BITS a, BITS b) {
    return NAMED(add)(a, b ^ SIGN);
}

BITS NAMED(multiply)(BITS a, BITS b) {
    BITS sign = (a ^ b) & SIGN;
    a &= ~SIGN;
    b &= ~SIGN;
    if (a >= INFINITE || b >= INFINITE) {
        return a > INFINITE || b > INFINITE || !a || !b ? NOT_A_NUMBER : sign | INFINITE;
    }
    int a_exponent, b_exponent;
    union {
        BITS halves[2];
        uint16_t words[WIDTH / 8];
    } factors = {{NAMED(unpack)(a, &a_exponent) << 1, NAMED(unpack)(b, &b_exponent) << 1}}, product = {{0}};
    multiply_words(product.words, WIDTH / 8, factors.words, factors.words + WIDTH / 16, WIDTH / 16);
    return NAMED(pack)(sign, a_exponent + b_exponent - BIAS, product.halves[1] | !!product.halves[0]);
}

BITS NAMED(divide)(BITS a, BITS b) {
    BITS sign = (a ^ b) & SIGN;
    a &= ~SIGN;
    b &= ~SIGN;
    if (a > INFINITE || b > INFINITE || (a == b && (!a || a == INFINITE))) {
        return NOT_A_NUMBER;
    }
    if (a == INFINITE || !b || b == INFINITE) {
        return b == INFINITE ? sign : sign | INFINITE;
    }
    int a_exponent, b_exponent;
    BITS rest = NAMED(unpack)(a, &a_exponent), divisor = NAMED(unpack)(b, &b_exponent), quotient = 0;
    for (int bit = 0; bit < WIDTH - 1; bit++, rest <<= 1) {
        quotient <<= 1;
        if (rest >= divisor) {
            rest -= divisor;
            quotient |= 1;
        }
    }
    return NAMED(pack)(sign, a_exponent - b_exponent + BIAS, quotient | !!rest);
}

/* The EABI has one comparison for all operators, so it cannot make them all false for a NaN. */
int NAMED(compare)(BITS a, BITS b) {
    if (NAMED(is_nan)(a) || NAMED(is_nan)(b)) {
        return 1;
    }
    if (a == b || !((a | b) & ~SIGN)) {
        return 0;
    }
    return (a > b) == !((a | b) & SIGN) ? 1 : -1;
}

static BITS NAMED(from_integer)(bool negative, BITS value) {
    return NAMED(pack)(negative, INTEGER_EXPONENT, negative ? -value : value);
}

static BITS NAMED(to_integer)(BITS x) {
    int exponent;
    BITS magnitude = NAMED(unpack)(x, &exponent) << 1;
    int shift = INTEGER_EXPONENT + 1 - exponent;
    magnitude = shift >= 0 && shift < WIDTH ? magnitude >> shift : 0;
    return x & SIGN ? -magnitude : magnitude;
}

#undef BITS
#undef WIDTH
#undef FRACTION_BITS
#undef NAMED
