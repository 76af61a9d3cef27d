/* The heap is a variable, so that it counts toward RAM's size and a stack that reaches it is a fault. */
#include <stddef.h>
#include <stdlib.h>

#define MALLOC_OVERHEAD (4 * sizeof(size_t)) /* a block's size, and its alignment */
#define ALIGNMENT (__BIGGEST_ALIGNMENT__ > 2 ? __BIGGEST_ALIGNMENT__ : 2)

static char heap[JOULETUNE_HEAP_BYTES + MALLOC_OVERHEAD]
    __attribute__((section(".noinit"), aligned(ALIGNMENT)));
static size_t used;

void *sbrk(ptrdiff_t more) {
    if (more < 0 || (size_t)more > sizeof heap - used) {
        return (void *)-1;
    }
    used += more;
    return heap + used - more;
}

/* Otherwise the first job would pay for growing the heap, and take more cycles than the next. */
__attribute__((constructor)) static void hand_heap_to_malloc(void) {
    if (sizeof heap - used > MALLOC_OVERHEAD) {
        free(malloc(sizeof heap - used - MALLOC_OVERHEAD));
    }
}
