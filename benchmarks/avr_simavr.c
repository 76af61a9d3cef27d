/* Drives libsimavr for avr_boards.py, which loads this as a shared library. */
#include <avr_ioport.h>
#include <avr_uart.h>
#include <sim_avr.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define RAMPZ 0x5B
#define FRAME_END 0xC0
/* Its default is to leave its inner loop after every instruction. This is its fastest way. */
#define FASTEST_RUN_CYCLES 1000

/* The first 36 are in the order of jouletune's Chip.registers. */
enum {
    STATUS = 32,
    STACK,
    PC,
    PAGE,
    CYCLES,
    STATE_SIZE
};

struct peer {
    avr_t *avr;
    uint8_t reply[1200];
    int reply_length, frame_ends;
    avr_cycle_count_t opened_at;
    double opened_s;
    int is_open;
    uint64_t closed[STATE_SIZE]; /* as the trigger fell, with the window's cycles */
    double window_s;
};

static double cpu_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static void read_state(const avr_t *avr, uint64_t *state) {
    state[STATUS] = 0;
    for (int index = 0; index < 32; index++) {
        state[index] = avr->data[index];
    }
    for (int bit = 0; bit < 8; bit++) {
        state[STATUS] |= (uint64_t)!!avr->sreg[bit] << bit;
    }
    state[STACK] = avr->data[R_SPL] | avr->data[R_SPH] << 8;
    state[PC] = avr->pc;
    state[PAGE] = avr->data[RAMPZ];
    state[CYCLES] = avr->cycle;
}

static void on_byte(avr_irq_t *irq, uint32_t byte, void *context) {
    struct peer *peer = context;
    if (peer->reply_length < (int)sizeof peer->reply) {
        peer->reply[peer->reply_length++] = (uint8_t)byte;
    }
    peer->frame_ends += byte == FRAME_END;
}

static void on_trigger(avr_irq_t *irq, uint32_t high, void *context) {
    struct peer *peer = context;
    if (high && !peer->is_open) {
        peer->opened_at = peer->avr->cycle;
        peer->opened_s = cpu_seconds();
    } else if (!high && peer->is_open) {
        peer->window_s = cpu_seconds() - peer->opened_s;
        read_state(peer->avr, peer->closed);
        peer->closed[CYCLES] -= peer->opened_at;
    }
    peer->is_open = !!high;
}

static void never_wait(avr_t *avr, avr_cycle_count_t cycles) {}

static void say_nothing(avr_t *avr, const int level, const char *format, va_list arguments) {}

struct peer *peer_open(const char *model, uint32_t clock_hz, const uint8_t *flash, uint32_t size,
                       char trigger_port, int trigger_bit) {
    struct peer *peer = calloc(1, sizeof *peer);
    uint32_t uart_flags = 0;
    avr_global_logger_set(say_nothing);
    avr_t *avr = peer->avr = avr_make_mcu_by_name(model);
    avr_init(avr);
    avr->frequency = clock_hz;
    avr->sleep = never_wait;
    memcpy(avr->flash, flash, size);
    avr_ioctl(avr, AVR_IOCTL_UART_SET_FLAGS('0'), &uart_flags);
    avr_irq_register_notify(avr_io_getirq(avr, AVR_IOCTL_UART_GETIRQ('0'), UART_IRQ_OUTPUT), on_byte, peer);
    avr_irq_register_notify(avr_io_getirq(avr, AVR_IOCTL_IOPORT_GETIRQ(trigger_port), trigger_bit),
                            on_trigger, peer);
    return peer;
}

void peer_close(struct peer *peer) {
    avr_terminate(peer->avr);
    free(peer->avr);
    free(peer);
}

uint8_t *peer_data(struct peer *peer) {
    return peer->avr->data;
}

void peer_set_state(struct peer *peer, const uint64_t *state) {
    avr_t *avr = peer->avr;
    for (int index = 0; index < 32; index++) {
        avr->data[index] = (uint8_t)state[index];
    }
    for (int bit = 0; bit < 8; bit++) {
        avr->sreg[bit] = state[STATUS] >> bit & 1;
    }
    avr->data[R_SPL] = (uint8_t)state[STACK];
    avr->data[R_SPH] = (uint8_t)(state[STACK] >> 8);
    avr->pc = (avr_flashaddr_t)state[PC];
    avr->data[RAMPZ] = (uint8_t)state[PAGE];
    avr->cycle = 0;
    avr->state = cpu_Running;
}

/* Leaves the state after each instruction in `states`. */
void peer_step(struct peer *peer, int count, uint64_t *states) {
    for (int index = 0; index < count; index++) {
        peer->avr->run_cycle_count = peer->avr->run_cycle_limit = 1;
        avr_run(peer->avr);
        read_state(peer->avr, states + index * STATE_SIZE);
    }
}

/* Runs until the program stops, or for so many cycles. */
void peer_run(struct peer *peer, uint64_t cycles) {
    peer->avr->run_cycle_limit = FASTEST_RUN_CYCLES;
    while (peer->avr->cycle < cycles && avr_run(peer->avr) < cpu_Done) {
    }
}

/* Returns the length of what the UART has sent. */
int peer_output(struct peer *peer, uint8_t *output) {
    memcpy(output, peer->reply, (size_t)peer->reply_length);
    return peer->reply_length;
}

/* Sends a request at the line's speed, and returns the length of the reply, or 0 if none comes. */
int peer_ask(struct peer *peer, const uint8_t *request, int length, uint64_t most_cycles, uint8_t *reply) {
    const avr_cycle_count_t byte_cycles = 20000;
    avr_t *avr = peer->avr;
    avr_irq_t *input = avr_io_getirq(avr, AVR_IOCTL_UART_GETIRQ('0'), UART_IRQ_INPUT);
    avr_cycle_count_t next_byte = avr->cycle + 10 * byte_cycles;
    avr_cycle_count_t end = next_byte + length * byte_cycles + most_cycles;
    peer->reply_length = peer->frame_ends = 0;
    avr->run_cycle_limit = FASTEST_RUN_CYCLES;
    for (int sent = 0; peer->frame_ends < 2;) {
        if (sent < length && avr->cycle >= next_byte) {
            avr_raise_irq(input, request[sent++]);
            next_byte = avr->cycle + byte_cycles;
        }
        if (avr_run(avr) >= cpu_Done || avr->cycle > end) {
            return 0;
        }
    }
    memcpy(reply, peer->reply, (size_t)peer->reply_length);
    return peer->reply_length;
}

/* Returns the CPU time that the last window took. */
double peer_window(struct peer *peer, uint64_t *state) {
    memcpy(state, peer->closed, sizeof peer->closed);
    return peer->window_s;
}
