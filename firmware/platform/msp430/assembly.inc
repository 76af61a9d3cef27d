/* Macros for MSP430 assembly that both clang and GNU as accept. Registers are given by number.
 *
 * The EABI passes arguments from r12 upward, returns in r12, and keeps r4 to r10.
 *
 * clang knows no MSP430X instructions and refuses `mov @Rn+, <memory>`, so these emit the words
 * themselves. Encodings are from the CPUX chapter of TI's family user's guide. */
#ifndef ASSEMBLY_INC
#define ASSEMBLY_INC

#include "functions.inc"

/* In GCC's large model, return addresses, pointers to code and the kept registers have 20 bits. */
#ifdef __MSP430X_LARGE__
#define call calla
#define ret reta
#define br bra
#define mov_address mova
#define push_kept pushx.a
#define pop_kept popx.a
#else
#define mov_address mov
#define push_kept push
#define pop_kept pop
#endif

/* The EABI passes a helper's two 64-bit operands in r8-r11 and r12-r15; C wants the second on the stack. */
.macro two_wide_operands name, target
function \name
.irp register, r15, r14, r13, r12
    push \register
.endr
    mov r8, r12
    mov r9, r13
    mov r10, r14
    mov r11, r15
    call #\target
    add #8, r1
    ret
end_function \name
.endm

/* mov @rSOURCE+, OFFSET(rBASE) */
.macro mov_next_to source, offset, base
    .word 0x40B0 | (\source << 8) | \base, \offset
.endm

/* mov @rSOURCE+, &ADDRESS */
.macro mov_next_to_absolute source, address
    .word 0x40B2 | (\source << 8), \address
.endm

/* The rest needs the MSP430X CPU. */

/* pushm.w #COUNT, rHIGHEST */
.macro push_registers count, highest
    .word 0x1500 | ((\count - 1) << 4) | \highest
.endm

/* popm.w #COUNT, rHIGHEST */
.macro pop_registers count, highest
    .word 0x1700 | ((\count - 1) << 4) | (\highest - \count + 1)
.endm

/* mova @rSOURCE+, rTARGET: loads a 20-bit address that was stored with .long */
.macro mova_next source, target
    .word 0x0010 | (\source << 8) | \target
.endm

/* mova &ADDRESS, rTARGET, for an ADDRESS below 64 KB */
.macro mova_absolute address, target
    .word 0x0020 | \target, \address
.endm

/* adda rSOURCE, rTARGET */
.macro adda_register source, target
    .word 0x00E0 | (\source << 8) | \target
.endm

/* movx.w @rSOURCE+, rTARGET */
.macro movx_next source, target
    .word 0x1840, 0x4030 | (\source << 8) | \target
.endm

#endif
