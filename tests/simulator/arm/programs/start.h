/* What the test programs need of a Cortex-M4. */
#include <stdint.h>

#define REGISTER(address) (*(volatile uint32_t *)(address))
#define CPACR REGISTER(0xE000ED88)
#define STACK_TOP 0x20018000
#define VECTORS __attribute__((used, section(".vectors")))
#define APART __attribute__((noinline))

typedef void (*Handler)(void);

extern char data_start[], data_end[], data_image[], bss_end[];

static void prepare_memory(void) {
    for (volatile char *at = data_start; at < bss_end; at++) {
        *at = at < data_end ? data_image[at - data_start] : 0;
    }
}
