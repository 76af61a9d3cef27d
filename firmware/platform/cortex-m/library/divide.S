/* These return the quotient in r0 and r1 and the remainder in r2 and r3, which C cannot. */
#include "assembly.inc"

.macro with_remainder divide
    push {r4, lr}
    sub sp, #16
    add r4, sp, #8
    str r4, [sp]
    bl \divide
    add sp, #8
    pop {r2, r3, r4, pc}
.endm

function __aeabi_uldivmod
    with_remainder __divide_unsigned_64
end_function __aeabi_uldivmod

function __aeabi_ldivmod
    with_remainder __divide_signed_64
end_function __aeabi_ldivmod
