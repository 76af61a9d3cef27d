/* The layout of every Cortex-M image. A chip's link.ld names FLASH and RAM, and includes this file. */
ENTRY(_start)

/* Spelled out because GNU ld warns of a segment that is both writable and executable. */
PHDRS {
    vectors PT_LOAD FLAGS(4);
    ram PT_LOAD FLAGS(6);
    flash PT_LOAD FLAGS(5);
}

SECTIONS {
    .vectors : { KEEP(*(.vectors)) } > FLASH :vectors

    /* Before .text, so that what is to run from RAM is taken before its patterns see it. */
    .data : ALIGN(8) {
        __data_start = .;
        *(.ramtext .ramtext.* .ramconst .ramconst.*)
#if OPTION_RUN_FROM_RAM && defined(HOT_SECTIONS)
        *(HOT_SECTIONS)
#elif OPTION_RUN_FROM_RAM
        *workload-*.o(.text .text.* .rodata .rodata.*)
        *workload-*.a:*(.text .text.* .rodata .rodata.*)
        *library-*.o(.text .text.* .rodata .rodata.*)
        *libgcc.a:*(.text .text.* .rodata .rodata.*)
#endif
        *(.data .data.*)
        . = ALIGN(4);
#include "constructors.ld"
        __data_end = .;
    } > RAM AT > FLASH :ram
    __data_load = LOADADDR(.data);

    .text : { *(.text .text.*) } > FLASH :flash
    .rodata : { *(.rodata .rodata.*) } > FLASH :flash
    .build_id : { KEEP(*(.build_id)) } > FLASH :flash

    .bss (NOLOAD) : ALIGN(4) {
        __bss_start = .;
        *(.bss .bss.* COMMON)
        . = ALIGN(4);
        __bss_end = .;
    } > RAM AT > RAM :NONE

    .noinit (NOLOAD) : ALIGN(4) {
        *(.noinit .noinit.*)
        . = ALIGN(4);
        __stack_floor = .;
    } > RAM AT > RAM :NONE
    __stack_top = ORIGIN(RAM) + LENGTH(RAM);

    /* Nothing unwinds the stack. */
    /DISCARD/ : { *(.ARM.exidx .ARM.exidx.* .ARM.extab .ARM.extab.*) }
}

#include "constructors_end.ld"
