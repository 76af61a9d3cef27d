/* The command loop of every chip. See docs/protocols.md. */
#include <string.h>

#include "commands.h"
#include "frames.h"
#include "hal.h"

#define PROTOCOL_VERSION 1
#define BUILD_ID_BYTES 8
#define HEADER_BYTES 2   /* sequence and kind */
#define ARGUMENT_BYTES 3 /* one byte and one word */
#define DATA_BYTES (BUFFER_BYTES > SEED_BYTES ? BUFFER_BYTES : SEED_BYTES)
#define DATA_ALIGNMENT (__BIGGEST_ALIGNMENT__ > 2 ? __BIGGEST_ALIGNMENT__ : 2)

#if BUFFER_BYTES > __PTRDIFF_MAX__ - 8
#error "buffer_bytes is more than this chip's RAM. Lower it."
#endif

enum command {
    IDENTIFY = 1,
    SET_CLOCK = 2,
    SEED = 3,
    RUN = 4,
    READ = 5,
    BOOT = 6,
    CLOCK_REGISTER = 7,
};

#ifdef CLOCK_REGISTERS
#define LAST_COMMAND CLOCK_REGISTER
#else
#define LAST_COMMAND BOOT
#endif

/* The one buffer. A result stays in `data`, which the short requests do not reach. */
static struct {
    /* Aligns `data` for any type. */
    uint8_t padding[DATA_ALIGNMENT - (HEADER_BYTES + ARGUMENT_BYTES) % DATA_ALIGNMENT];
    uint8_t sequence;
    uint8_t kind;
    uint8_t payload[ARGUMENT_BYTES + DATA_BYTES];
} request __attribute__((aligned(DATA_ALIGNMENT)));

static struct {
    uint16_t setting;
    uint8_t core_level;
    uint8_t sequence;
} boot_request SURVIVES_RESET;

/* The toolchain fills this in after linking; volatile keeps the compiler from assuming zeros. */
static const volatile uint8_t build_id[BUILD_ID_BYTES] __attribute__((section(".build_id"))) = {0};

/* Names the variant and its trigger pin in the ELF file, so that the host can command a saved image.
 * It goes into .comment, which is not programmed. */
__asm__(".ident \"" BUILD_LABEL "\"");

static uint8_t seed[SEED_BYTES];
static size_t result_length;
static bool clock_is_set, is_seeded, has_result;

static uint8_t byte_argument(void) {
    return request.payload[0];
}

static uint16_t word_argument(void) {
    return request.payload[1] | (uint16_t)((uint16_t)request.payload[2] << 8);
}

static void reply(enum status status, const uint8_t *payload, size_t length) {
    frame_send(request.sequence, status, payload, status == STATUS_OK ? length : 0);
}

#ifdef CLOCK_REGISTERS
uint16_t clock_registers[CLOCK_REGISTERS] SURVIVES_RESET;
static uint16_t registers_taken; /* a bit for each, since the last reset */

static enum status take_clock_register(void) {
    if (byte_argument() >= CLOCK_REGISTERS) {
        return STATUS_BAD_ARGUMENT;
    }
    clock_registers[byte_argument()] = word_argument();
    registers_taken |= 1u << byte_argument();
    return STATUS_OK;
}

/* After a power failure they hold anything, and a clock made from them could be far too fast. */
static bool lacks_clock_registers(void) {
    bool needs_them = request.kind == SET_CLOCK || request.kind == BOOT;
    return needs_them && registers_taken != (1ul << CLOCK_REGISTERS) - 1;
}
#endif

static void identify(void) {
    struct chip_state chip = hal_state();
    uint8_t identity[7 + BUILD_ID_BYTES] = {
        PROTOCOL_VERSION,          (uint8_t)chip.device_id,          (uint8_t)(chip.device_id >> 8),
        (uint8_t)chip.reset_cause, (uint8_t)(chip.reset_cause >> 8), chip.crystal_runs,
        chip.core_level,
    };
    for (size_t i = 0; i < BUILD_ID_BYTES; i++) {
        identity[sizeof identity - BUILD_ID_BYTES + i] = build_id[i];
    }
    reply(STATUS_OK, identity, sizeof identity);
}

static void report_clock(enum status status) {
    uint8_t flags = hal_state().crystal_runs;
    clock_is_set = status == STATUS_OK;
    reply(status, &flags, 1);
}

__attribute__((weak)) enum status workload_setup(void) {
    return STATUS_OK;
}

static enum status take_seed(void) {
    memcpy(seed, request.payload, SEED_BYTES);
    enum status status = is_seeded ? STATUS_OK : workload_setup();
    is_seeded = status == STATUS_OK;
    return status;
}

void measure(void (*work)(void)) {
    hal_measure(work, word_argument());
}

static enum status run(size_t input_length) {
    has_result = false;
    if (!clock_is_set || !is_seeded) {
        return STATUS_NOT_READY;
    }
    if (word_argument() == 0) {
        return STATUS_BAD_ARGUMENT;
    }
    struct job job = {seed, request.payload + ARGUMENT_BYTES, input_length, byte_argument()};
    enum status status = workload_run(&job);
    if (status == STATUS_OK && job.length > BUFFER_BYTES) {
        return STATUS_FAILED;
    }
    result_length = job.length;
    has_result = status == STATUS_OK;
    return status;
}

static bool length_suits(uint8_t kind, size_t length) {
    switch (kind) {
    case SET_CLOCK:
    case BOOT:
#ifdef CLOCK_REGISTERS
    case CLOCK_REGISTER:
#endif
        return length == ARGUMENT_BYTES;
    case SEED:
        return length == SEED_BYTES;
    case RUN:
        return length >= ARGUMENT_BYTES && length <= ARGUMENT_BYTES + BUFFER_BYTES;
    default:
        return length == 0;
    }
}

static void serve(size_t length) {
    if (request.kind < IDENTIFY || request.kind > LAST_COMMAND) {
        reply(STATUS_UNKNOWN_COMMAND, NULL, 0);
    } else if (!length_suits(request.kind, length)) {
        reply(STATUS_BAD_ARGUMENT, NULL, 0);
#ifdef CLOCK_REGISTERS
    } else if (request.kind == CLOCK_REGISTER) {
        reply(take_clock_register(), NULL, 0);
    } else if (lacks_clock_registers()) {
        reply(STATUS_NOT_READY, NULL, 0);
#endif
    } else if (request.kind == IDENTIFY) {
        identify();
    } else if (request.kind == SET_CLOCK) {
        report_clock(hal_set_clock(byte_argument(), word_argument()));
    } else if (request.kind == SEED) {
        reply(take_seed(), NULL, 0);
    } else if (request.kind == RUN) {
        reply(run(length - ARGUMENT_BYTES), NULL, 0);
    } else if (request.kind == READ) {
        reply(has_result ? STATUS_OK : STATUS_NOT_READY, request.payload + ARGUMENT_BYTES, result_length);
    } else {
        boot_request.sequence = request.sequence;
        boot_request.core_level = byte_argument();
        boot_request.setting = word_argument();
        hal_reboot();
    }
}

static __attribute__((noinline)) _Noreturn void serve_forever(void);

int main(void) {
    hal_start();
    if (hal_rebooted()) {
        enum status status = hal_set_clock(boot_request.core_level, boot_request.setting);
        hal_connect();
        request.sequence = boot_request.sequence;
        report_clock(status);
    } else {
        hal_connect();
    }
    serve_forever();
}

static void serve_forever(void) {
    for (;;) {
        size_t length;
        bool intact = frame_receive((uint8_t *)&request + sizeof request.padding,
                                    HEADER_BYTES + sizeof request.payload, &length);
        if (length > HEADER_BYTES + ARGUMENT_BYTES) {
            has_result = false; /* even a damaged frame has overwritten it */
        }
        if (intact && length >= HEADER_BYTES) {
            serve(length - HEADER_BYTES);
        }
    }
}

void fail_command(void) {
    frame_send(request.sequence, STATUS_FAILED, NULL, 0);
    serve_forever();
}
