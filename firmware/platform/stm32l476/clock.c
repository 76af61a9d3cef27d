/* Changes of clock and range, in the order of ST's HAL driver. Each goes by way of the MSI at 4 MHz with
 * the most wait states, which is legal in both ranges. */
#include "clock.h"

#include "chip.h"
#include "hal.h"

#define RCC_CFGR REGISTER32(RCC_ADDRESS + 0x08)
#define RCC_PLLCFGR REGISTER32(RCC_ADDRESS + 0x0C)
#define PWR_CR1 REGISTER32(0x40007000)
#define PWR_SR2 REGISTER32(0x40007014)

#define MSION (1u << 0)
#define MSIRDY (1u << 1)
#define MSIRGSEL (1u << 3)
#define MSIRANGE_IS(range) ((uint32_t)(range) << 4)
#define PLLON (1u << 24)
#define PLLRDY (1u << 25)
#define PLL_FROM_MSI 1u
#define PLLREN (1u << 24)
#define PWREN (1u << 28)
#define LPMS_BITS 7u
#define STOP_1 1u
#define VOS_IS(range) ((uint32_t)(range) << 9)
#define LPR (1u << 14)
#define REGLPF (1u << 9)
#define VOSF (1u << 10)
#define LATENCY_BITS 7u

#define RESET_MSI_RANGE 6
#define MOST_WAIT_STATES 4
#define HSI16_KHZ 16000u
#define LOCK_POLLS 2000 /* over 500 us at 16 MHz; the PLL takes at most 40 us */

/* The MCU file's `clock.sent`. Each is the value of the field of that name. */
enum {
    SW,
    MSIRANGE,
    LATENCY
};

/* The setting matters only to the PLL, which takes the MSI undivided. */
#define PLLN(setting) ((setting) & 0xFFu)
#define PLLR(setting) ((uint32_t)(setting) >> 8)

enum source {
    MSI = 0,
    HSI16 = 1,
    PLL = 3
};
enum level {
    LOW_POWER_RUN,
    RANGE_2,
    RANGE_1
};

static const uint16_t msi_khz[] = {100, 200, 400, 800, 1000, 2000, 4000, 8000, 16000, 24000, 32000, 48000};

/* The highest clock, by level and wait states. */
static const uint8_t limit_mhz[][MOST_WAIT_STATES + 1] = {
    [LOW_POWER_RUN] = {2, 2, 2, 2, 2},
    [RANGE_2] = {6, 12, 18, 26, 26},
    [RANGE_1] = {16, 32, 48, 64, 80},
};

static uint8_t level = RANGE_1;

uint8_t core_level_now(void) {
    return level;
}

/* 0 if the PLL's input or its oscillator would be out of range. */
static uint32_t pll_khz(uint8_t wanted_level, uint16_t setting, uint32_t input_khz) {
    uint32_t n = PLLN(setting), r = 2 * (PLLR(setting) + 1), vco_khz = input_khz * n;
    if (input_khz < 4000 || input_khz > 16000 || n < 8 || n > 86 || r > 8) {
        return 0;
    }
    return vco_khz >= 64000 && vco_khz <= (wanted_level == RANGE_1 ? 344000 : 128000) ? vco_khz / r : 0;
}

static bool is_legal(uint8_t wanted_level, uint16_t setting) {
    if (wanted_level > RANGE_1 || clock_registers[LATENCY] > MOST_WAIT_STATES ||
        clock_registers[MSIRANGE] >= sizeof msi_khz / sizeof *msi_khz) {
        return false;
    }
    uint32_t khz = 0;
    if (clock_registers[SW] == MSI) {
        khz = msi_khz[clock_registers[MSIRANGE]];
    } else if (clock_registers[SW] == HSI16) {
        khz = HSI16_KHZ;
    } else if (clock_registers[SW] == PLL) {
        khz = pll_khz(wanted_level, setting, msi_khz[clock_registers[MSIRANGE]]);
    }
    return khz && khz <= 1000u * limit_mhz[wanted_level][clock_registers[LATENCY]];
}

static void set_wait_states(uint32_t count) {
    FLASH_ACR = (FLASH_ACR & ~LATENCY_BITS) | count;
    while ((FLASH_ACR & LATENCY_BITS) != count) {
    }
}

static enum source source_now(void) {
    return RCC_CFGR >> 2 & 3;
}

bool runs_on_msi(void) {
    return source_now() == MSI;
}

void choose_stop_mode(void) {
    open_gates(&RCC_APB1ENR1, PWREN);
    PWR_CR1 = (PWR_CR1 & ~LPMS_BITS) | STOP_1;
    RCC_APB1ENR1 &= ~PWREN;
}

static void switch_to(enum source source) {
    RCC_CFGR = (RCC_CFGR & ~3u) | source;
    while (source_now() != source) {
    }
}

/* The range may change only while the MSI is off or ready, as this leaves it. */
static void run_msi(uint32_t range) {
    RCC_CR = (RCC_CR & ~MSIRANGE_IS(15)) | MSIRANGE_IS(range) | MSIRGSEL;
    RCC_CR |= MSION;
    while (!(RCC_CR & MSIRDY)) {
    }
}

void start_hsi16(void) {
    RCC_CR |= HSION;
    while (!(RCC_CR & HSIRDY)) {
    }
}

void release_hsi16(void) {
    if (source_now() != HSI16) {
        RCC_CR &= ~HSION;
    }
}

static void stop_pll(void) {
    RCC_CR &= ~PLLON;
    while (RCC_CR & PLLRDY) {
    }
}

static bool start_pll(uint16_t setting) {
    RCC_PLLCFGR = PLL_FROM_MSI | PLLN(setting) << 8 | PLLR(setting) << 25;
    RCC_CR |= PLLON;
    RCC_PLLCFGR |= PLLREN;
    for (int poll = 0; poll < LOCK_POLLS; poll++) {
        if (RCC_CR & PLLRDY) {
            return true;
        }
    }
    stop_pll();
    return false;
}

static void return_to_reset_clock(void) {
    PWR_CR1 &= ~LPR;
    while (PWR_SR2 & REGLPF) {
    }
    set_wait_states(MOST_WAIT_STATES);
    if (source_now() == PLL) { /* its input may not change under it */
        switch_to(MSI);
        stop_pll();
    }
    run_msi(RESET_MSI_RANGE);
    switch_to(MSI);
}

static void set_range(uint8_t wanted_level) {
    PWR_CR1 = (PWR_CR1 & ~VOS_IS(3)) | VOS_IS(wanted_level == RANGE_1 ? 1 : 2);
    while (PWR_SR2 & VOSF) {
    }
    level = wanted_level == RANGE_1 ? RANGE_1 : RANGE_2;
}

static enum status leave_reset_clock(uint8_t wanted_level, uint16_t setting) {
    if (clock_registers[SW] == HSI16) {
        start_hsi16();
        switch_to(HSI16);
        RCC_CR &= ~MSION;
    } else {
        run_msi(clock_registers[MSIRANGE]);
    }
    if (clock_registers[SW] == PLL) {
        if (!start_pll(setting)) {
            run_msi(RESET_MSI_RANGE);
            return STATUS_CLOCK_NOT_LOCKED;
        }
        switch_to(PLL);
    }
    set_wait_states(clock_registers[LATENCY]);
    if (wanted_level == LOW_POWER_RUN) {
        PWR_CR1 |= LPR;
        level = LOW_POWER_RUN;
    }
    return STATUS_OK;
}

enum status hal_set_clock(uint8_t core_level, uint16_t setting) {
    if (!is_legal(core_level, setting)) {
        return STATUS_BAD_ARGUMENT;
    }
    uint32_t gates = RCC_APB1ENR1;
    open_gates(&RCC_APB1ENR1, PWREN);
    return_to_reset_clock();
    set_range(core_level);
    enum status status = leave_reset_clock(core_level, setting);
    RCC_APB1ENR1 = gates;
    return status;
}
