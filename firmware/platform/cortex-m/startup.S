/* From reset to main, and the measured call. The chip's trigger.inc has the macros that move the trigger,
 * which may change r0 to r3. */
#include "assembly.inc"
#include "chip.h"
#include "trigger.inc"

#define REBOOT_KEY 0xB0074FF8
#define CORE_VECTORS 16

    .section .vectors,"a",%progbits
    .balign 4
    .word __stack_top
    .word _start
.rept CORE_VECTORS - 2 + INTERRUPT_COUNT
    .word unexpected_exception
.endr

    .section .noinit,"aw",%nobits
    .balign 4
reboot_key:
    .skip 4
rebooted:
    .skip 4

function _start
    cpsid i
    ldr r4, =reboot_key
    ldr r0, [r4]
    ldr r1, =REBOOT_KEY
    movs r5, #0
    str r5, [r4]
    cmp r0, r1
    bne 1f
    movs r5, #1
    raise_trigger
1:  str r5, [r4, #4] /* rebooted */
    drive_trigger

#ifdef __ARM_FP
    ldr r0, =CPACR_ADDRESS
    ldr r1, =FPU_ALLOWED
    str r1, [r0]
    dsb
    isb
#endif

    /* Not with memcpy and memset, which may be among what is copied. */
    ldr r0, =__data_start
    ldr r1, =__data_load
    ldr r2, =__data_end
    b 3f
2:  ldm r1!, {r3}
    stm r0!, {r3}
3:  cmp r0, r2
    blo 2b
    ldr r0, =__bss_start
    ldr r2, =__bss_end
    movs r3, #0
    b 5f
4:  stm r0!, {r3}
5:  cmp r0, r2
    blo 4b
    dsb
    isb
    bl main
    .ltorg
end_function _start

/* A fault leaves the chip as it is, for a debugger. The host gets no answer. */
function unexpected_exception, local
1:  b 1b
end_function unexpected_exception

function hal_reboot
    ldr r0, =reboot_key
    ldr r1, =REBOOT_KEY
    str r1, [r0]
    ldr r0, =AIRCR_ADDRESS
    ldr r1, =REQUEST_RESET
    dsb
    str r1, [r0]
    dsb
1:  b 1b
    .ltorg
end_function hal_reboot

function hal_rebooted
    ldr r0, =rebooted
    ldr r0, [r0]
    bx lr
    .ltorg
end_function hal_rebooted

/* A window may have closed the UART, so it is opened as after start-up. */
function hal_abandon
    mov r4, r0
    ldr r0, =__stack_top
    mov sp, r0
    bl hal_connect
    blx r4
    .ltorg
end_function hal_abandon

/* Aligned to the flash's lines, so that its share of a window is the same in every image. */
function call_in_window
    .balign 32
    push {r4, r5, r6, lr}
    mov r4, r0
    mov r5, r1
#ifdef __ARM_FP
    movs r0, #0
    vmsr fpscr, r0
#endif
    raise_trigger
1:  blx r4
    subs r5, #1
    bne 1b
    drop_trigger
    pop {r4, r5, r6, pc}
    .ltorg
end_function call_in_window
