void fp_addm_low(dig_t *sum, const dig_t *a, const dig_t *b);
void fp_subm_low(dig_t *difference, const dig_t *a, const dig_t *b);
void fp_muln_low(dig_t *product, const dig_t *a, const dig_t *b);
void fp_rdcn_low(dig_t *result, dig_t *wide);
