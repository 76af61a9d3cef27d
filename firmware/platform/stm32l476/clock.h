/* The system clock and the regulator. clock.c also has hal_set_clock. */
#ifndef CLOCK_H
#define CLOCK_H

#include <stdbool.h>
#include <stdint.h>

/* 0 is low-power run, 1 is range 2 and 2 is range 1. */
uint8_t core_level_now(void);

/* Makes stop 1 the deep sleep. */
void choose_stop_mode(void);

/* Only then is the clock the same after a stop. */
bool runs_on_msi(void);

void start_hsi16(void);

/* Leaves it on if the system clock is the HSI16. */
void release_hsi16(void);

#endif
