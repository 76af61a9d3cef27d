/* Two tasks of one priority take turns in the FPU, while a third naps and preempts them. */
#include "FreeRTOS.h"
#include "start.h"
#include "task.h"

#define RCC_AHB2ENR REGISTER(0x4002104C)
#define GPIOA_MODER REGISTER(0x48000000)
#define GPIOA_ODR REGISTER(0x48000014)

void vPortSVCHandler(void), xPortPendSVHandler(void), xPortSysTickHandler(void);

volatile float sums[2];
volatile uint32_t last_tick;
static volatile uint32_t finished;

void *memset(void *start, int value, size_t size) {
    while (size--) {
        ((volatile char *)start)[size] = value;
    }
    return start;
}

/* The sum passes through a register that the core saves, and one that the port saves. */
APART float work(float sum, float step) {
    __asm__ volatile("movw r0, #500; 1: vadd.f32 s20, %0, %1; vmov %0, s20; subs r0, #1; bne 1b"
                     : "+t"(sum)
                     : "t"(step)
                     : "r0", "s20", "cc");
    return sum;
}

APART void nap(void) {
    vTaskDelay(10);
    __asm__ volatile("nop");
}

APART static void finish(void) {
    taskENTER_CRITICAL();
    if (++finished == 3) {
        last_tick = xTaskGetTickCount();
        GPIOA_ODR = 0;
        for (;;) {
        }
    }
    taskEXIT_CRITICAL();
    vTaskSuspend(NULL);
}

static void short_job(void *unused) {
    for (int turn = 0; turn < 20; turn++) {
        sums[0] = work(sums[0], 0.5f);
    }
    finish();
}

static void long_job(void *unused) {
    for (int turn = 0; turn < 50; turn++) {
        sums[1] = work(sums[1], 3.0f);
    }
    finish();
}

static void napper(void *unused) {
    for (int turn = 0; turn < 7; turn++) {
        nap();
    }
    finish();
}

/* PA8 is high until all have finished. */
APART void run_tasks(void) {
    RCC_AHB2ENR = 1;
    GPIOA_MODER &= ~(2u << 16);
    GPIOA_ODR = 1u << 8;
    xTaskCreate(short_job, "short", configMINIMAL_STACK_SIZE, NULL, 1, NULL);
    xTaskCreate(napper, "napper", configMINIMAL_STACK_SIZE, NULL, 2, NULL);
    xTaskCreate(long_job, "long", configMINIMAL_STACK_SIZE, NULL, 1, NULL);
    vTaskStartScheduler();
}

void reset(void) {
    prepare_memory();
    run_tasks();
}

VECTORS const Handler vectors[16] = {(Handler)STACK_TOP, reset, [11] = vPortSVCHandler,
                                     [14] = xPortPendSVHandler, xPortSysTickHandler};
