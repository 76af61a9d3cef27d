/* Starts a Cortex-M4, calls work(), and halts with its result in r0. ACCESS is the value of FLASH_ACR.
 * With STM32L476 the clock is 80 MHz, and PA8 is high during the work. */
#include <stddef.h>
#include <stdint.h>

#include "registers.h"

uint32_t work(uint32_t rounds);

void __aeabi_memcpy(uint8_t *to, const uint8_t *from, size_t size) {
    while (size--)
        *to++ = *from++;
}

void __aeabi_memclr(uint8_t *to, size_t size) {
    while (size--)
        *to++ = 0;
}

__attribute__((naked, noinline)) void halt(uint32_t result) {
    __asm__("b .");
}

void start(void) {
    FLASH_ACR = ACCESS;
    CPACR = 0xF << 20;
#ifdef STM32L476
    RCC_PLLCFGR = 1 << 24 | 40 << 8 | 1; /* The MSI's 4 MHz, times 40, halved. */
    RCC_CR |= 1 << 24;
    while (!(RCC_CR & 1 << 25)) {
    }
    RCC_CFGR |= 3;
    RCC_AHB2ENR |= 3;
    GPIOA_MODER &= ~(2 << 16);
    GPIOA_BSRR = 1 << 8;
#endif
    halt(work(ROUNDS));
}

__attribute__((used, section(".vectors"))) static void (*const vectors[])(void) = {(void (*)(void))0x20018000,
                                                                                   start};
