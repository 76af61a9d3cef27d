/* Registers are those of the UCS and watchdog chapters of SLAU208. */
#include "clock.h"

#include "chip.h"

#define UCSCTL0 REGISTER16(0x160)
#define UCSCTL1 REGISTER16(0x162)
#define UCSCTL2 REGISTER16(0x164)
#define UCSCTL3 REGISTER16(0x166)
#define UCSCTL4 REGISTER16(0x168)
#define UCSCTL6 REGISTER16(0x16C)
#define UCSCTL7 REGISTER16(0x16E)
#define SFRIE1 REGISTER16(SFRIE1_ADDRESS)
#define SFRIFG1 REGISTER16(0x102)
#define WDTCTL REGISTER16(WDTCTL_ADDRESS)
#define CRYSTAL_SELECT REGISTER8(PORT_ADDRESS(CRYSTAL_PORT) + PORT_SEL)

#define SOURCE_XT1 0u
#define SOURCE_REFO 2u
#define MCLK_AND_SMCLK_FROM_DCOCLKDIV 0x44
#define FLLD_TWICE 0x1000
#define XT1OFF 0x01u
#define XT1DRIVE 0xC0u
#define DCOFFG 0x01
#define XT1LFOFFG 0x02
#define OSCILLATOR_FAULTS 0x0Fu
#define WDTIFG 0x01u
#define OFIFG 0x02u
#define WDT_ACLK_BY_512 0x26

#define TICKS_PER_SECOND 64
#define CRYSTAL_PATIENCE_TICKS (2 * TICKS_PER_SECOND)
#define CRYSTAL_STEADY_TICKS 4
#define SETTLING_TICKS 2 /* 32 taps of 32 modulation steps, one step for each reference period */

#define MULTIPLIER_AT_16_MHZ 488
#define MULTIPLIER_AT_625_KHZ 19

static bool on_crystal;

/* The watchdog serves as an interval timer here, and is stopped at all other times. */
static void sleep_ticks(uint8_t ticks) {
    WDTCTL = WDTPW | WDTTMSEL | WDTCNTCL | WDT_ACLK_BY_512;
    SFRIFG1 &= ~WDTIFG;
    while (ticks--) {
        SFRIE1 |= WDTIE;
        sleep_until_woken();
    }
    WDTCTL = WDTPW | WDTHOLD;
}

/* A fault that persists sets its flag again. */
static void clear_faults(void) {
    UCSCTL7 &= ~OSCILLATOR_FAULTS;
    SFRIFG1 &= ~OFIFG;
}

static void select_reference(uint16_t source) {
    UCSCTL3 = source << 4;
    UCSCTL4 = source << 8 | MCLK_AND_SMCLK_FROM_DCOCLKDIV;
    clear_faults(); /* erratum UCS11 */
}

void clock_start(void) {
    select_reference(SOURCE_REFO);
}

void clock_try_crystal(void) {
    CRYSTAL_SELECT |= CRYSTAL_PINS;
    UCSCTL6 &= ~XT1OFF;
    uint8_t steady = 0;
    for (uint8_t tick = 0; tick < CRYSTAL_PATIENCE_TICKS && steady < CRYSTAL_STEADY_TICKS; tick++) {
        clear_faults();
        sleep_ticks(1);
        steady = UCSCTL7 & XT1LFOFFG ? 0 : steady + 1;
    }
    on_crystal = steady == CRYSTAL_STEADY_TICKS;
    if (on_crystal) {
        UCSCTL6 &= ~XT1DRIVE; /* full drive is needed only to start */
        select_reference(SOURCE_XT1);
    } else {
        UCSCTL6 |= XT1OFF;
        CRYSTAL_SELECT &= (uint8_t)~CRYSTAL_PINS;
        clear_faults();
    }
}

/* If the crystal stops later, the chip itself falls back to REFO and sets the flag. */
bool clock_crystal_runs(void) {
    return on_crystal && !(UCSCTL7 & XT1LFOFFG);
}

/* The FLL stays on afterwards, although erratum UCS10 says that it can make early revisions' clocks jump.
 * A held DCO would drift with supply and temperature, and every cycle count would carry that. */
void clock_aim(uint16_t multiplier) {
    /* As in TI's driver library: up to 16 MHz the DCO runs at twice MCLK, and its range doubles
     * at 0.625 MHz, 1.25 MHz, 2.5 MHz and so on. */
    bool doubled = multiplier <= MULTIPLIER_AT_16_MHZ;
    uint16_t dco = doubled ? 2 * multiplier : multiplier;
    uint16_t range = 0;
    for (uint16_t top = MULTIPLIER_AT_625_KHZ; dco > top; top *= 2) {
        range++;
    }
    __asm__ volatile("nop\n bis %0, r2\n nop" : : "i"(SCG0) : "memory");
    UCSCTL0 = 0;
    UCSCTL2 = (doubled ? FLLD_TWICE : 0) | (multiplier - 1);
    UCSCTL1 = range << 4;
    __asm__ volatile("nop\n bic %0, r2\n nop" : : "i"(SCG0) : "memory");
}

bool clock_settle(void) {
    sleep_ticks(SETTLING_TICKS);
    clear_faults();
    return !(UCSCTL7 & DCOFFG);
}
