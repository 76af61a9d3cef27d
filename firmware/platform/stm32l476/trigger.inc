/* The STM32L476's part of cortex-m/startup.S. A pin keeps its level while its port's clock is off, so the
 * trigger's port is clocked only for each change, unless the workload has opened its gate. */

.macro open_trigger_port
    ldr r0, =AHB2ENR_ADDRESS
    ldr r1, [r0]
    orr r2, r1, #PORT_GATE(TRIGGER)
    str r2, [r0]
    ldr r2, [r0] /* the port answers two cycles later */
    ldr r2, =PORT_ADDRESS(TRIGGER)
.endm

.macro move_trigger register
    open_trigger_port
    mov r3, #1 << TRIGGER_BIT
    str r3, [r2, #\register]
    str r1, [r0]
.endm

.macro raise_trigger
    move_trigger PORT_BSRR
.endm

.macro drop_trigger
    move_trigger PORT_BRR
.endm

/* Makes the pin an output. */
.macro drive_trigger
    open_trigger_port
    ldr r3, [r2, #PORT_MODER]
    bic r3, #3 << (2 * TRIGGER_BIT)
    orr r3, #1 << (2 * TRIGGER_BIT)
    str r3, [r2, #PORT_MODER]
    str r1, [r0]
.endm
