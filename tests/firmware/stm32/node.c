/* A finished image: once a second it works with PA8 high, and between times it rests in stop 2. */
#include <stdint.h>

#define REGISTER(address) (*(volatile uint32_t *)(address))
#define RCC_CR REGISTER(0x40021000)
#define RCC_AHB2ENR REGISTER(0x4002104C)
#define RCC_APB1ENR1 REGISTER(0x40021058)
#define RCC_BDCR REGISTER(0x40021090)
#define RCC_CSR REGISTER(0x40021094)
#define PWR_CR1 REGISTER(0x40007000)
#define RTC_CR REGISTER(0x40002808)
#define RTC_ISR REGISTER(0x4000280C)
#define RTC_WUTR REGISTER(0x40002814)
#define RTC_WPR REGISTER(0x40002824)
#define EXTI_IMR1 REGISTER(0x40010400)
#define EXTI_RTSR1 REGISTER(0x40010408)
#define EXTI_PR1 REGISTER(0x40010414)
#define GPIOA_MODER REGISTER(0x48000000)
#define GPIOA_BSRR REGISTER(0x48000018)
#define NVIC_ISER0 REGISTER(0xE000E100)
#define NVIC_ICPR0 REGISTER(0xE000E280)
#define SCR REGISTER(0xE000ED10)
#define BIT(number) (1u << (number))

#define MSIRANGE (F_CPU == 16000000 ? 8 : 6)

/* Ten additions, a subtraction and a taken branch, a thousand times. */
__attribute__((noinline)) void work(void) {
    uint32_t count = 1000, sum = 0;
    __asm__ volatile(".balign 4\n1:\n.rept 10\n adds %1, #1\n.endr\n subs %0, #1\n bne 1b"
                     : "+l"(count), "+l"(sum)::"cc");
}

static void wake_each_second(void) {
    RCC_APB1ENR1 |= BIT(28);
    PWR_CR1 |= BIT(8) | 2; /* the RTC may be written; stop 2 */
    RCC_CSR |= BIT(0);
    while (!(RCC_CSR & BIT(1))) {
    }
    RCC_BDCR = BIT(15) | 2 << 8;
    RTC_WPR = 0xCA;
    RTC_WPR = 0x53;
    while (!(RTC_ISR & BIT(2))) {
    }
    RTC_WUTR = 32000 / 16 - 1;
    RTC_CR = BIT(14) | BIT(10);
    EXTI_IMR1 |= BIT(20);
    EXTI_RTSR1 |= BIT(20);
    NVIC_ISER0 = BIT(3);
    SCR = BIT(2);
}

void reset(void) {
    __asm__ volatile("cpsid i");
    RCC_CR = (RCC_CR & ~0xF0u) | MSIRANGE << 4 | BIT(3);
    RCC_AHB2ENR = BIT(0);
    wake_each_second();
    GPIOA_MODER &= ~BIT(17);
    for (;;) {
        GPIOA_BSRR = BIT(8);
        work();
        GPIOA_BSRR = BIT(24);
        __asm__ volatile("dsb\n wfi");
        RTC_ISR &= ~BIT(10);
        EXTI_PR1 = BIT(20);
        NVIC_ICPR0 = BIT(3);
    }
}

__attribute__((section(".vectors"), used)) static void *const vectors[] = {(void *)0x20018000, (void *)reset};
