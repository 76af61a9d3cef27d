/* Where code and data lie. */
#ifndef PLACEMENT_H
#define PLACEMENT_H

/* Copied to RAM at start-up, whatever the `run_from` option says. */
#define RAM_FUNCTION __attribute__((section(".ramtext"), noinline))
#define RAM_CONSTANT __attribute__((section(".ramconst")))

/* Neither cleared nor initialised at start-up. */
#define SURVIVES_RESET __attribute__((section(".noinit")))

#endif
