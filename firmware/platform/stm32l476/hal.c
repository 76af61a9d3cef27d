/* The STM32L476RG as it sits on the Nucleo-L476RG, with no crystal. USART2 on PA2 and PA3 is the ST-LINK's
 * serial port: 9600 Bd, 8N1. It runs on the HSI16, since the MSI drifts by up to 5% with the supply. */
#include "hal.h"

#include "chip.h"
#include "clock.h"

#define RCC_AHB2ENR REGISTER32(AHB2ENR_ADDRESS)
#define RCC_CCIPR REGISTER32(RCC_ADDRESS + 0x88)
#define RCC_CSR REGISTER32(RCC_ADDRESS + 0x94)
#define USART2_CR1 REGISTER32(0x40004400)
#define USART2_CR3 REGISTER32(0x40004408)
#define USART2_BRR REGISTER32(0x4000440C)
#define USART2_ISR REGISTER32(0x4000441C)
#define USART2_RDR REGISTER32(0x40004424)
#define USART2_TDR REGISTER32(0x40004428)
#define DBGMCU_IDCODE REGISTER32(0xE0042000)
#define PORT(port, offset) REGISTER32(PORT_ADDRESS(port) + (offset))

#define RMVF (1u << 23)
#define USART2EN (1u << 17)
#define USART2_FROM_HSI16 (2u << 2)
#define USART2_INTERRUPT 38
#define BOTH_DIRECTIONS 0x0Du /* UE, RE and TE */
#define UESM (1u << 1)
#define OVRDIS (1u << 12)
#define RECEIVED (1u << 5)      /* its flag in ISR, and its interrupt in CR1 */
#define ALL_SENT (1u << 6)      /* likewise */
#define READY_TO_SEND (1u << 7) /* likewise */
#define HSI16_PERIODS_IN_BIT 1667
#define CACHES_ON (3u << 9)
#define EMPTY_CACHES (3u << 11)

#define UART_TX_PIN 2
#define UART_RX_PIN 3
#define USART2_FUNCTION 7u

enum mode {
    ALTERNATE = 2,
    ANALOG = 3
};
enum pull {
    NO_PULL = 0,
    PULL_UP = 1
};

static uint8_t reset_cause;
static bool has_spoken; /* since the last byte came, so that the wait for the next may be long */

static void set_pin(int port, int pin, enum mode mode, enum pull pull) {
    uint32_t others = ~(3u << 2 * pin);
    PORT(port, PORT_PUPDR) = (PORT(port, PORT_PUPDR) & others) | (uint32_t)pull << 2 * pin;
    PORT(port, PORT_MODER) = (PORT(port, PORT_MODER) & others) | (uint32_t)mode << 2 * pin;
}

/* Reset leaves all pins analog, which draws least, but JTAG's five. Of those, only PB3 has no pull.
 * The pull-ups hold the UART's lines while it is closed. */
static void park_pins(void) {
    open_gates(&RCC_AHB2ENR, PORT_GATE(PORT_A) | PORT_GATE(PORT_B));
    set_pin(PORT_B, 3, ANALOG, NO_PULL);
    PORT(PORT_A, PORT_AFRL) = USART2_FUNCTION << 4 * UART_TX_PIN | USART2_FUNCTION << 4 * UART_RX_PIN;
    set_pin(PORT_A, UART_TX_PIN, ALTERNATE, PULL_UP);
    set_pin(PORT_A, UART_RX_PIN, ALTERNATE, PULL_UP);
    RCC_AHB2ENR = 0;
}

static void await_flag(uint32_t flag) {
    while (!(USART2_ISR & flag)) {
        USART2_CR1 = BOTH_DIRECTIONS | flag;
        sleep_until_interrupt();
        USART2_CR1 = BOTH_DIRECTIONS;
        forget_interrupt(USART2_INTERRUPT);
    }
}

/* Asleep with the HSI16 on, the chip would draw more than it does at work on a slow clock. In stop 1 the
 * USART starts that oscillator by itself, at a start bit. */
static void stop_until_received(void) {
    await_flag(ALL_SENT);
    USART2_CR1 = BOTH_DIRECTIONS | UESM | RECEIVED;
    sleep_deeply_until_interrupt();
    RCC_CR |= HSION;
    USART2_CR1 = BOTH_DIRECTIONS | UESM;
    forget_interrupt(USART2_INTERRUPT);
}

static void open_uart(void) {
    start_hsi16();
    RCC_CCIPR = (RCC_CCIPR & ~(3u << 2)) | USART2_FROM_HSI16;
    open_gates(&RCC_APB1ENR1, USART2EN);
    USART2_CR1 = 0;
    USART2_BRR = HSI16_PERIODS_IN_BIT;
    USART2_CR3 = OVRDIS; /* a lost byte fails the frame's CRC */
    USART2_CR1 = BOTH_DIRECTIONS;
    enable_interrupt(USART2_INTERRUPT);
}

static void close_uart(void) {
    await_flag(ALL_SENT);
    USART2_CR1 = 0;
    RCC_APB1ENR1 &= ~USART2EN;
    release_hsi16();
}

/* A cache can be emptied only while it is off. */
static void empty_caches(void) {
    uint32_t access = FLASH_ACR;
    FLASH_ACR = access & ~CACHES_ON;
    FLASH_ACR = (access & ~CACHES_ON) | EMPTY_CACHES;
    FLASH_ACR = access & ~CACHES_ON;
    FLASH_ACR = access;
}

void hal_start(void) {
    reset_cause = (uint8_t)(RCC_CSR >> 24);
    RCC_CSR |= RMVF; /* or these would pass for the next reset's */
    RCC_CSR &= ~RMVF;
    park_pins();
    choose_stop_mode();
    has_spoken = true;
}

void hal_connect(void) {
    uint32_t gates = RCC_AHB2ENR;
    open_gates(&RCC_AHB2ENR, PORT_GATE(TRIGGER));
    PORT(TRIGGER, PORT_BRR) = 1u << TRIGGER_BIT;
    RCC_AHB2ENR = gates;
    open_uart();
}

struct chip_state hal_state(void) {
    return (struct chip_state){DBGMCU_IDCODE & 0xFFF, reset_cause, core_level_now(), false};
}

uint8_t hal_read(void) {
    if (has_spoken && runs_on_msi()) {
        stop_until_received();
    }
    has_spoken = false;
    await_flag(RECEIVED);
    return (uint8_t)USART2_RDR;
}

void hal_write(uint8_t byte) {
    await_flag(READY_TO_SEND);
    USART2_TDR = byte;
    has_spoken = true;
}

/* With empty caches, a window's cycles depend on nothing before it. */
void hal_measure(void (*work)(void), uint16_t calls) {
    close_uart();
    empty_caches();
    call_in_window(work, calls);
    open_uart();
}
