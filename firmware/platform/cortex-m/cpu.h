/* The core's own registers, from the ARMv7-M architecture manual's system control space. */
#ifndef CPU_H
#define CPU_H

#define AIRCR_ADDRESS 0xE000ED0C
#define REQUEST_RESET 0x05FA0004
#define SCR_ADDRESS 0xE000ED10
#define SLEEPDEEP 0x04
#define CPACR_ADDRESS 0xE000ED88
#define FPU_ALLOWED 0x00F00000

#ifndef __ASSEMBLER__
#include <stdint.h>

#define REGISTER32(address) (*(volatile uint32_t *)(address))

/* Interrupts stay masked, so one that is enabled only ends a sleep. */
static inline void enable_interrupt(unsigned number) {
    REGISTER32(0xE000E100 + number / 32 * 4) = 1u << number % 32;
}

static inline void forget_interrupt(unsigned number) {
    REGISTER32(0xE000E280 + number / 32 * 4) = 1u << number % 32;
}

static inline void sleep_until_interrupt(void) {
    __asm__ volatile("dsb\n wfi" ::: "memory");
}

static inline void sleep_deeply_until_interrupt(void) {
    REGISTER32(SCR_ADDRESS) = SLEEPDEEP;
    sleep_until_interrupt();
    REGISTER32(SCR_ADDRESS) = 0;
}

/* Raises the trigger, calls `work` `calls` times, and drops the trigger. */
void call_in_window(void (*work)(void), uint32_t calls);
#endif

#endif
