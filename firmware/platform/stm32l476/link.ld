/* The STM32L476RG. RAM is SRAM1, for which the data sheet gives the currents; SRAM2 is left unused. */
MEMORY {
    FLASH (rx) : ORIGIN = 0x08000000, LENGTH = 1024K
    RAM (rwx) : ORIGIN = 0x20000000, LENGTH = 96K
}

#include "sections.ld"
