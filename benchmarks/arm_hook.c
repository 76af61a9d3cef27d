/* The least that a hook of Unicorn's must do to count instructions. */
#include <stdint.h>

void count_instruction(void *engine, uint64_t address, uint32_t size, uint64_t *count) {
    (void)engine, (void)address, (void)size;
    ++*count;
}
