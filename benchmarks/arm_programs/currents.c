/* Puts an STM32L476 into one of the conditions of its data sheet's current tables, and keeps it there. */
#include <stdint.h>

#define REGISTER(address) (*(volatile uint32_t *)(address))
#define RCC_CR REGISTER(0x40021000)
#define RCC_CFGR REGISTER(0x40021008)
#define RCC_PLLCFGR REGISTER(0x4002100C)
#define RCC_APB1ENR1 REGISTER(0x40021058)
#define RCC_BDCR REGISTER(0x40021090)
#define RCC_CSR REGISTER(0x40021094)
#define PWR_CR1 REGISTER(0x40007000)
#define FLASH_ACR REGISTER(0x40022000)
#define SCR REGISTER(0xE000ED10)

#define BIT(number) (1u << (number))
#define WAIT_UNTIL(condition) \
    while (!(condition)) {    \
    }
#define FOUR_TIMES(code) code code code code

enum task {
    SMALL_LOOP,
    LARGE_LOOP,
    LOOP_IN_RAM,
    SLEEP,
    DEEP_SLEEP
};
enum {
    MSI = 0,
    HSE = 2,
    PLL = 3
};

/* The script puts this into flash. */
struct condition {
    uint32_t task, source, msi_range, pll_n, flash_acr, pwr_cr1, has_rtc;
};
#define CONDITION ((const volatile struct condition *)0x08080000)

/* Loads, stores, a product and a branch that is taken half of the time. */
#define STEP                                    \
    state = state * 5 + 1;                      \
    word = words[state >> 28];                  \
    if (state & BIT(20)) {                      \
        words[state >> 24 & 15] = word + state; \
        words[16] += word >> 3;                 \
    }                                           \
    words[17] ^= word;

#define LOOP(name, steps)                                                  \
    __attribute__((noinline)) static void name(volatile uint32_t *words) { \
        for (uint32_t state = 1, word;;) {                                 \
            steps                                                          \
        }                                                                  \
    }

LOOP(small_loop, FOUR_TIMES(STEP))
/* Over twice the instruction cache, so that each row has left it when its turn comes again. */
LOOP(large_loop, FOUR_TIMES(FOUR_TIMES(FOUR_TIMES(STEP))))

static void choose_clock(void) {
    RCC_APB1ENR1 = BIT(28);
    FLASH_ACR = CONDITION->flash_acr;
    RCC_CR = (RCC_CR & ~0xF0u) | CONDITION->msi_range << 4 | BIT(3);
    if (CONDITION->source != MSI) {
        RCC_CR |= BIT(18);
        RCC_CR |= BIT(16);
        WAIT_UNTIL(RCC_CR & BIT(17));
        if (CONDITION->source == PLL) {
            RCC_PLLCFGR = BIT(24) | CONDITION->pll_n << 8 | 3;
            RCC_CR |= BIT(24);
            WAIT_UNTIL(RCC_CR & BIT(25));
        }
        RCC_CFGR = CONDITION->source;
        WAIT_UNTIL((RCC_CFGR >> 2 & 3) == CONDITION->source);
        RCC_CR &= ~BIT(0);
    }
    PWR_CR1 = CONDITION->pwr_cr1;
}

static void start_rtc(void) {
    PWR_CR1 |= BIT(8);
    RCC_CSR |= BIT(0);
    WAIT_UNTIL(RCC_CSR & BIT(1));
    RCC_BDCR = BIT(15) | 2 << 8;
}

void start(void) {
    volatile uint32_t *words = (volatile uint32_t *)0x20001000;
    choose_clock();
    if (CONDITION->has_rtc) {
        start_rtc();
    }
    RCC_APB1ENR1 = 0;
    if (CONDITION->task == SMALL_LOOP) {
        small_loop(words);
    } else if (CONDITION->task == LARGE_LOOP) {
        large_loop(words);
    } else if (CONDITION->task == LOOP_IN_RAM) {
        const uint16_t *code = (const uint16_t *)((uintptr_t)small_loop - 1);
        for (unsigned at = 0; at < 512; at++) {
            ((volatile uint16_t *)0x20000000)[at] = code[at];
        }
        ((void (*)(volatile uint32_t *))0x20000001)(words);
    }
    SCR = CONDITION->task == DEEP_SLEEP ? BIT(2) : 0;
    for (;;) {
        __asm__ volatile("wfi");
    }
}

__attribute__((used, section(".vectors"))) static void (*const vectors[])(void) = {(void (*)(void))0x20010000,
                                                                                   start};
