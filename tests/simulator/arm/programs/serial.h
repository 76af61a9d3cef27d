/* The serial ports of an STM32L476. The test defines PORT as one's address. */
#define AT(offset) REGISTER(PORT + (offset))
#define CR1 AT(0x00)
#define CR2 AT(0x04)

#define CR3 AT(0x08)
#define BRR AT(0x0C)
#define RTOR AT(0x14)
#define UART_ISR AT(0x1C)
#define UART_ICR AT(0x20)
#define RDR AT(0x24)
#define TDR AT(0x28)
enum {
    UE = 1,
    UESM = 2,
    RE = 4,
    TE = 8,
    ORE = 8,
    IDLE = 16,
    RXNE = 32,
    TC = 64,
    TXE = 128
};

#define SR AT(0x08)
#define DR8 (*(volatile uint8_t *)(PORT + 0x0C))
#define DR16 (*(volatile uint16_t *)(PORT + 0x0C))
enum {
    MSTR = 4,
    SPE = 64,
    BSY = 128,
    SSI = 256,
    SSM = 512,
    FRXTH = 4096
};

#define TIMINGR AT(0x10)
#define I2C_ISR AT(0x18)
#define I2C_ICR AT(0x1C)
enum {
    TXIS = 2,
    I2C_RXNE = 4,
    NACKF = 16,
    STOPF = 32,
    I2C_TC = 64,
    TCR = 128
};
enum {
    READ = 1 << 10,
    START = 1 << 13,
    STOP = 1 << 14,
    RELOAD = 1 << 24,
    AUTOEND = 1 << 25
};

#define GPIO(port, offset) REGISTER(0x48000000 + 0x400 * ((port) - 'A') + (offset))

static inline void open_gates(void) {
    RCC_AHB1ENR |= 1;
    RCC_AHB2ENR = 0xF;
    RCC_APB1ENR1 = 0x00FEC000;
    RCC_APB1ENR2 = 1;
    RCC_APB2ENR = 0x5000;
}

static inline void set_mode(char port, int bit, uint32_t mode) {
    GPIO(port, 0) = (GPIO(port, 0) & ~(3u << 2 * bit)) | mode << 2 * bit;
}

static inline void give(char port, int bit, uint32_t function) {
    GPIO(port, 0x20 + bit / 8 * 4) |= function << bit % 8 * 4;
    set_mode(port, bit, 2);
}

/* PA8, the trigger. */
static inline void window(int is_open) {
    set_mode('A', 8, 1);
    GPIO('A', 0x18) = is_open ? BIT(8) : BIT(24);
}

static inline void send(uint32_t byte) {
    WAIT_UNTIL(UART_ISR & TXE);
    TDR = byte;
}

static inline uint32_t receive(void) {
    WAIT_UNTIL(UART_ISR & RXNE);
    return RDR;
}

/* A channel of DMA1 that steps through memory. */
static inline void start_dma(int channel, uint32_t request, uint32_t control, volatile void *port,
                             volatile void *memory, uint32_t count) {
    uint32_t base = 0x40020008 + 20 * (channel - 1);
    REGISTER(0x400200A8) |= request << 4 * (channel - 1);
    REGISTER(base + 4) = count;
    REGISTER(base + 8) = (uint32_t)port;
    REGISTER(base + 12) = (uint32_t)memory;
    REGISTER(base) = control | BIT(7) | 1;
}
enum {
    TO_PORT = 16,
    HALFWORDS = 0x500
};
#define DMA_IS_DONE(channel) (REGISTER(0x40020000) & BIT(4 * (channel) - 3))
