/* Gives a routine a section and a size, on any architecture. */
#ifndef FUNCTIONS_INC
#define FUNCTIONS_INC

/* A function in a section of its own, so that the linker can drop it or move it to RAM. */
.macro function name, binding=global
    .section .text.\name,"ax",%progbits
    .balign 2
    .\binding \name
    .type \name,%function
\name:
.endm

.macro end_function name
    .size \name, . - \name
.endm

#endif
