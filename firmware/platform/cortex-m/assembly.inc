/* Macros for Thumb assembly that both clang and GNU as accept. */
#ifndef ASSEMBLY_INC
#define ASSEMBLY_INC

#include "functions.inc"

    .syntax unified
    .thumb

#endif
