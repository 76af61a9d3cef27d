"""Time and peak memory of `jouletune lifetime`, on a node that reports every 10 s and on slower cases.

    python benchmarks/lifetime_speed.py [--cases day ...]

Each reading is a whole process. It needs avr-gcc. POSIX only.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

from processes import run_python

MOST_SECONDS_A_DAY = 10
MOST_MEMORY_RATIO = 1.1
# It wakes each second. Every tenth time it waits 2 ms for a sensor, and prints a line at 9600 Bd.
NODE = r"""
#include <avr/interrupt.h>
#include <avr/sleep.h>
#include <stdio.h>

static volatile uint16_t wakes;
ISR(TIMER1_COMPA_vect) { wakes++; }

static int send(char letter, FILE *stream) {
    while (!(UCSR0A & _BV(UDRE0))) {}
    UCSR0A = _BV(TXC0);
    UDR0 = letter;
    return 0;
}

int main(void) {
    static FILE line = FDEV_SETUP_STREAM(send, NULL, _FDEV_SETUP_WRITE);
    UBRR0L = 51;
    UCSR0B = _BV(TXEN0);
    OCR1A = 31250 / WAKES_A_SECOND - 1;
    TCCR1B = _BV(WGM12) | _BV(CS12);
    TIMSK = _BV(OCIE1A);
    sei();
    for (uint8_t reading = 0;; reading++) {
        __builtin_avr_delay_cycles(16000);
        fprintf(&line, "t=%u\n", reading % 10);
        while (!(UCSR0A & _BV(TXC0))) {}
        while (wakes < 10 * WAKES_A_SECOND) REST;
        wakes = 0;
    }
}
"""
IDLES = ["-DWAKES_A_SECOND=1", "-DREST=sleep_mode()"]
CASES = {
    "day": (IDLES, ["--duration", "24 h"]),
    "ten-days": (IDLES, ["--duration", "240 h"]),
    "1250-wakes-a-second": (["-DWAKES_A_SECOND=1250", "-DREST=sleep_mode()"], []),
    "never-sleeps": (["-DWAKES_A_SECOND=1", "-DREST={}"], []),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES))
    costs = {}
    with tempfile.TemporaryDirectory() as folder:
        image = str(Path(folder) / "node.elf")
        for name in parser.parse_args().cases:
            defines, options = CASES[name]
            compiler = ["avr-gcc", "-mmcu=atmega128", "-Os", *defines, "-x", "c", "-", "-o", image]
            subprocess.run(compiler, input=NODE, text=True, check=True)
            asked = ["lifetime", image, "--mcu", "atmega128", "--battery", "225 mAh", "--json", *options]
            cost = costs[name] = run_python("-m", "jouletune", *asked)
            answer = json.loads(cost.output)
            print(
                f"{name}: {answer['span_s'] / 3600:.3g} h in {cost.cpu_s:.1f} s of CPU and "
                f"{cost.megabytes:.0f} MB; {answer['mean_current_a'] * 1e3:.4f} mA, "
                f"period {answer['period_s']} s"
            )
    if "day" in costs and costs["day"].cpu_s > MOST_SECONDS_A_DAY:
        sys.exit(f"A day took over {MOST_SECONDS_A_DAY} s.")
    day, ten_days = costs.get("day"), costs.get("ten-days")
    if day and ten_days and ten_days.megabytes > MOST_MEMORY_RATIO * day.megabytes:
        sys.exit("Ten days took more memory than one.")


if __name__ == "__main__":
    main()
