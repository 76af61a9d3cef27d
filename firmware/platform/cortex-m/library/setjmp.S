/* picolibc's own would lose the floats that the callers of setjmp hold in registers. */
#include "assembly.inc"

function setjmp, weak
    mov r12, sp
    stm r0!, {r4-r12, lr}
#ifdef __ARM_FP
    vstm r0, {s16-s31}
#endif
    movs r0, #0
    bx lr
end_function setjmp

function longjmp, weak
    ldm r0!, {r4-r12, lr}
#ifdef __ARM_FP
    vldm r0, {s16-s31}
#endif
    mov sp, r12
    movs r0, r1
    bne 1f
    movs r0, #1
1:  bx lr
end_function longjmp
