/* STM32L476 registers, from ST's CMSIS header for the chip. */
#ifndef CHIP_H
#define CHIP_H

#include "cpu.h"

#define INTERRUPT_COUNT 82

#define RCC_ADDRESS 0x40021000
#define AHB2ENR_ADDRESS (RCC_ADDRESS + 0x4C)

/* Ports count from 1, so that a name which is none of them counts as 0. */
#define PORT_A 1
#define PORT_B 2
#define PORT_C 3
#define PORT_D 4
#define PORT_ADDRESS(port) (0x48000000 + ((port) - 1) * 0x400)
#define PORT_GATE(port) (1 << ((port) - 1))
#define PORT_MODER 0x00
#define PORT_PUPDR 0x0C
#define PORT_BSRR 0x18
#define PORT_AFRL 0x20
#define PORT_BRR 0x28

#define PASTE(left, right) left##right
#define PORT_NAMED(letter) PASTE(PORT_, letter)
#define TRIGGER PORT_NAMED(TRIGGER_PORT)

#if !TRIGGER || (TRIGGER == PORT_C && TRIGGER_BIT > 12) || (TRIGGER == PORT_D && TRIGGER_BIT != 2)
#error "The trigger must be a pin of port A or B, one of PC0 to PC12, or PD2."
#elif TRIGGER == PORT_A && (TRIGGER_BIT == 2 || TRIGGER_BIT == 3)
#error "PA2 and PA3 are the UART. Choose another trigger."
#elif (TRIGGER == PORT_A && TRIGGER_BIT > 12) || (TRIGGER == PORT_B && (TRIGGER_BIT == 3 || TRIGGER_BIT == 4))
#error "PA13 to PA15, PB3 and PB4 are the debugger's after a reset. Choose another trigger."
#endif

#ifndef __ASSEMBLER__
#define RCC_CR REGISTER32(RCC_ADDRESS)
#define RCC_APB1ENR1 REGISTER32(RCC_ADDRESS + 0x58)
#define FLASH_ACR REGISTER32(0x40022000)

#define HSION (1u << 8)
#define HSIRDY (1u << 10)

/* A module answers two cycles after its gate opens, which the read waits for. */
static inline void open_gates(volatile uint32_t *gates, uint32_t which) {
    *gates |= which;
    (void)*gates;
}
#endif

#endif
