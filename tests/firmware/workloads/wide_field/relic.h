#include <stdint.h>

#define RLC_DIG 32
#define RLC_FP_DIGS 8

typedef uint32_t dig_t;
typedef uint64_t dbl_t;

const dig_t *fp_prime_get(void);
const dig_t *fp_prime_get_rdc(void);
