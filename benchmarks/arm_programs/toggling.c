/* Toggles PB0 as fast as it can. */
#include "registers.h"

uint32_t work(uint32_t rounds) {
    GPIOB_MODER &= ~2;
    while (rounds--)
        GPIOB_ODR ^= 1;
    return GPIOB_ODR;
}
