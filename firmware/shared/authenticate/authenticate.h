/* The ways to prove a key. Each returns the length of its proof, or 0 if it refuses the challenge, which it
 * may overwrite. */
#ifndef AUTHENTICATE_H
#define AUTHENTICATE_H

#include <stdint.h>

uint8_t prove_with_aes(uint8_t *proof, uint8_t *challenge, uint8_t length);
uint8_t prove_with_groestl(uint8_t *proof, uint8_t *challenge, uint8_t length);
uint8_t prove_with_ecc(uint8_t *proof, uint8_t *challenge, uint8_t length);

#endif
