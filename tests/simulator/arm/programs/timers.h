/* The registers of the STM32L476's timers, RTC and watchdogs, and the steps that tests share. */
typedef volatile struct {
    uint32_t TR, DR, CR, ISR, PRER, WUTR, gap, ALRMR[2], WPR, SSR, SHIFTR, stamps[3], CALR, TAMPCR,
        ALRMSSR[2], OR, BKP[32];
} Rtc;
typedef volatile struct {
    uint32_t CR1, CR2, SMCR, DIER, SR, EGR, CCMR1, CCMR2, CCER, CNT, PSC, ARR, RCR, CCR[4], BDTR;
} Tim;
typedef volatile struct {
    uint32_t ISR, ICR, IER, CFGR, CR, CMP, ARR, CNT;
} Lptim;
typedef volatile struct {
    uint32_t KR, PR, RLR, SR, WINR;
} Iwdg;
typedef volatile struct {
    uint32_t CR, CFR, SR;
} Wwdg;

#define RTC ((Rtc *)0x40002800)
#define IWDG ((Iwdg *)0x40003000)
#define WWDG ((Wwdg *)0x40002C00)
#define LPTIM1 ((Lptim *)0x40007C00)
#define TIM1 ((Tim *)0x40012C00)
#define TIM2 ((Tim *)0x40000000)
#define TIM3 ((Tim *)0x40000400)
#define TIM6 ((Tim *)0x40001000)
#define TIM16 ((Tim *)0x40014400)
#define EXTI_IMR REGISTER(0x40010400)
#define EXTI_RTSR REGISTER(0x40010408)
#define EXTI_PR REGISTER(0x40010414)
#define GPIO(port, offset) REGISTER(0x48000000 + 0x400 * ((port) - 'A') + (offset))

static inline void connect(char port, int bit, uint32_t function) {
    RCC_AHB2ENR |= BIT(port - 'A');
    GPIO(port, 0x20 + bit / 8 * 4) |= function << bit % 8 * 4;
    GPIO(port, 0) &= ~BIT(2 * bit);
    GPIO(port, 0) |= BIT(2 * bit + 1);
}

/* Flips PA10, whose changes the test times. */
static inline void mark(void) {
    RCC_AHB2ENR |= 1;
    GPIO('A', 0) &= ~BIT(21);
    GPIO('A', 0x14) ^= BIT(10);
}

static inline void open_timers(void) {
    RCC_APB1ENR1 |= 0x3F | BIT(31);
    RCC_APB2ENR |= BIT(11) | BIT(17);
}

static inline void start_lse(void) {
    RCC_APB1ENR1 |= BIT(28);
    PWR_CR1 |= BIT(8);
    RCC_BDCR |= BIT(2);
    RCC_BDCR |= 1;
    WAIT_UNTIL(RCC_BDCR & 2)
}

static inline void start_rtc(void) {
    start_lse();
    RCC_BDCR |= BIT(15) | BIT(8);
    RTC->WPR = 0xCA;
    RTC->WPR = 0x53;
    EXTI_IMR |= BIT(18) | BIT(20);
    EXTI_RTSR |= BIT(18) | BIT(20);
    ENABLE_INTERRUPT(3);
    ENABLE_INTERRUPT(41);
}

static inline void set_calendar(uint32_t date, uint32_t time, uint32_t control) {
    RTC->ISR = ~0u;
    WAIT_UNTIL(RTC->ISR & BIT(6))
    RTC->CR = control;
    RTC->TR = time;
    RTC->DR = date;
    RTC->ISR &= ~BIT(7);
}

static inline void clear_rtc_flags(void) {
    RTC->ISR &= ~0x700u;
    EXTI_PR = BIT(18) | BIT(20);
}
