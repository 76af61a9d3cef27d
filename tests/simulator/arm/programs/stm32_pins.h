/* The STM32L476's ports, EXTI, DMA1 and ADC1. */
enum {
    A,
    B,
    C
};
#define GPIO(port, offset) REGISTER(0x48000000 + 0x400 * (port) + (offset))
#define MODER(port) GPIO(port, 0x00)
#define OTYPER(port) GPIO(port, 0x04)
#define PUPDR(port) GPIO(port, 0x0C)
#define IDR(port) GPIO(port, 0x10)
#define ODR(port) GPIO(port, 0x14)
#define BSRR(port) GPIO(port, 0x18)
#define LCKR(port) GPIO(port, 0x1C)
#define BRR(port) GPIO(port, 0x28)
#define ASCR(port) GPIO(port, 0x2C)

#define EXTICR(number) REGISTER(0x40010004 + 4 * (number))
#define EXTI_IMR REGISTER(0x40010400)
#define EXTI_EMR REGISTER(0x40010404)
#define EXTI_RTSR REGISTER(0x40010408)
#define EXTI_FTSR REGISTER(0x4001040C)
#define EXTI_SWIER REGISTER(0x40010410)
#define EXTI_PR REGISTER(0x40010414)

#define DMA_ISR REGISTER(0x40020000)
#define DMA_IFCR REGISTER(0x40020004)
#define DMA_CCR(channel) REGISTER(0x4001FFF4 + 0x14 * (channel))
#define DMA_CNDTR(channel) REGISTER(0x4001FFF8 + 0x14 * (channel))
#define DMA_CPAR(channel) REGISTER(0x4001FFFC + 0x14 * (channel))
#define DMA_CMAR(channel) REGISTER(0x40020000 + 0x14 * (channel))
#define DMA_CSELR REGISTER(0x400200A8)
enum {
    TCIE = 2,
    HTIE = 4,
    DIR = 0x10,
    CIRC = 0x20,
    PINC = 0x40,
    MINC = 0x80,
    MEM2MEM = 0x4000
};
enum {
    HALVES = 0x500,
    WORDS = 0xA00
};

#define ADC(offset) REGISTER(0x50040000 + (offset))
#define ADC_ISR ADC(0x00)
#define ADC_IER ADC(0x04)
#define ADC_CR ADC(0x08)
#define ADC_CFGR ADC(0x0C)
#define ADC_CFGR2 ADC(0x10)
#define ADC_SMPR1 ADC(0x14)
#define ADC_SMPR2 ADC(0x18)
#define ADC_TR1 ADC(0x20)
#define ADC_SQR1 ADC(0x30)
#define ADC_DR ADC(0x40)
#define ADC_JSQR ADC(0x4C)
#define ADC_OFR1 ADC(0x60)
#define ADC_JDR(rank) ADC(0x7C + 4 * (rank))
#define ADC_DIFSEL ADC(0xB0)
#define ADC_CCR ADC(0x308)
enum {
    EOC = 4,
    EOS = 8,
    OVR = 0x10,
    JEOS = 0x40,
    AWD1 = 0x80,
    ADSTART = 4,
    CONT = 0x2000
};

static inline void start_dma(int channel, const volatile void *peripheral, volatile void *memory,
                             uint32_t count, uint32_t control) {
    RCC_AHB1ENR |= 1;
    DMA_CPAR(channel) = (uint32_t)peripheral;
    DMA_CMAR(channel) = (uint32_t)memory;
    DMA_CNDTR(channel) = count;
    DMA_CCR(channel) = control | 1;
}

/* On HCLK, with PA0 and PA1 as channels 5 and 6. */
static inline void enable_adc(void) {
    RCC_AHB2ENR |= BIT(13) | BIT(A);
    ASCR(A) = 3;
    ADC_CCR = BIT(16);
    ADC_CR = 0;
    ADC_CR = BIT(28);
    ADC_CR |= BIT(31);
    WAIT_UNTIL(!(ADC_CR & BIT(31)));
    ADC_CR |= 1;
    WAIT_UNTIL(ADC_ISR & 1);
}

static inline uint32_t convert(uint32_t channel) {
    ADC_SQR1 = channel << 6;
    ADC_CR |= ADSTART;
    WAIT_UNTIL(ADC_ISR & EOC);
    return ADC_DR;
}
