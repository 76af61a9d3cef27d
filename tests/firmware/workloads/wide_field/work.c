#include <string.h>

#include "relic.h"
#include "relic_fp_low.h"
#include "workload.h"

static struct {
    dig_t a[RLC_FP_DIGS], b[RLC_FP_DIGS], prime[RLC_FP_DIGS], inverse;
} in;

const dig_t *fp_prime_get(void) {
    return in.prime;
}

const dig_t *fp_prime_get_rdc(void) {
    return &in.inverse;
}

enum status workload_run(struct job *job) {
    dig_t out[3][RLC_FP_DIGS], wide[2 * RLC_FP_DIGS];
    memcpy(&in, job->data, sizeof in);
    fp_addm_low(out[0], in.a, in.b);
    fp_subm_low(out[1], in.a, in.b);
    fp_muln_low(wide, in.a, in.b);
    fp_rdcn_low(out[2], wide);
    memcpy(job->data, out, job->length = sizeof out);
    return STATUS_OK;
}
