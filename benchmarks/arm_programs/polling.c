/* Waits for PB0, which never rises, until a time-out. */
#include "registers.h"

uint32_t work(uint32_t rounds) {
    GPIOB_MODER &= ~3;
    while (rounds && !(GPIOB_IDR & 1))
        rounds--;
    return rounds;
}
