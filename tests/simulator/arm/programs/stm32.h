/* Starts a test's `main` on an STM32L476. */
#include "start.h"

#define RCC_CR REGISTER(0x40021000)
#define RCC_CFGR REGISTER(0x40021008)
#define RCC_PLLCFGR REGISTER(0x4002100C)
#define RCC_AHB1ENR REGISTER(0x40021048)
#define RCC_AHB2ENR REGISTER(0x4002104C)
#define RCC_APB1ENR1 REGISTER(0x40021058)
#define RCC_APB1ENR2 REGISTER(0x4002105C)
#define RCC_APB2ENR REGISTER(0x40021060)
#define RCC_CCIPR REGISTER(0x40021088)
#define RCC_BDCR REGISTER(0x40021090)
#define RCC_CSR REGISTER(0x40021094)
#define PWR_CR1 REGISTER(0x40007000)
#define FLASH_ACR REGISTER(0x40022000)
#define SCR REGISTER(0xE000ED10)
#define NVIC_ISER(word) REGISTER(0xE000E100 + 4 * (word))

#define BIT(number) (1u << (number))
#define ENABLE_INTERRUPT(number) (NVIC_ISER((number) / 32) = BIT((number) % 32))
#define WAIT_UNTIL(condition) \
    while (!(condition)) {    \
    }
#define WFI() __asm__ volatile("wfi" ::: "memory")

enum {
    STOP0,
    STOP1,
    STOP2,
    STANDBY,
    SHUTDOWN
};

/* Notes outlast a reset. They begin anew once RAM has lost its power. */
static inline void note(uint32_t value) {
    uint32_t count = REGISTER(0x20010000) < 1024 ? REGISTER(0x20010000) : 0;
    REGISTER(0x20010004 + 4 * count) = value;
    REGISTER(0x20010000) = count + 1;
}

static inline void sleep_deeply(uint32_t mode) {
    RCC_APB1ENR1 |= BIT(28);
    PWR_CR1 = (PWR_CR1 & ~7u) | mode;
    SCR |= BIT(2);
    WFI();
    SCR &= ~BIT(2);
}

int main(void);
/* Every interrupt comes here, and SysTick too. */
__attribute__((weak)) void on_interrupt(void);

void reset(void) {
    prepare_memory();
    main();
    __asm__ volatile("cpsid i");
    for (;;) {
    }
}

VECTORS static const Handler vectors[98] = {(Handler)0x20010000, reset, [15 ... 97] = on_interrupt};
