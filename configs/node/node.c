/* Wakes each second to filter a reading, and turns a radio on for every tenth. It runs at 1 MHz. */
#include "chip.h"
#include "clock.h"
#include "hal.h"

#define P1OUT REGISTER8(PORT_ADDRESS(1) + PORT_OUT)
#define RADIO 0x02 /* P1.1, as in board.toml */
#define WDT_ACLK_BY_32768 0x24
#define LPM0 0x10
#define LPM3 0xD0

__attribute__((noinline)) static void sample(void) {
    volatile unsigned filtered = 0;
    for (unsigned reading = 0; reading < 400; reading++) {
        filtered += reading - (filtered >> 3);
    }
}

__attribute__((noinline)) static void send(void) {
    unsigned passes = 1400; /* of three cycles: 4 ms on the air */
    P1OUT |= RADIO;
    __asm__ volatile("1: dec %0\n jnz 1b" : "+r"(passes));
    P1OUT &= ~RADIO;
}

static void sleep_until_tick(void) {
    REGISTER16(SFRIE1_ADDRESS) |= WDTIE;
    /* The platform's handler restarts only the CPU, so the clocks are restarted here. */
    __asm__ volatile("nop\n bis %0, r2\n nop\n bic %1, r2"
                     :
                     : "i"(GIE | (OPTION_SLEEP_LPM3 ? LPM3 : LPM0)), "i"(LPM3));
}

int __wrap_main(void) {
    hal_start();
    clock_try_crystal();
    REGISTER16(WDTCTL_ADDRESS) = WDTPW | WDTTMSEL | WDTCNTCL | WDT_ACLK_BY_32768;
    for (;;) {
        for (int second = 0; second < 10; second++) {
            sample();
            sleep_until_tick();
        }
        send();
    }
}
