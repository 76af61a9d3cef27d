"""What an image did on the simulator, in words."""

import re

from ..columns import Status
from ..document import Block, Lead, Lines, Notes, Table, document_of, shortened
from ..mcu.prices import state_text
from ..sim.execution import Consumer, Execution
from ..units import format_quantity

_ENDINGS = {
    "halted": "until it halted",
    "cycle-limit": "up to the cycle limit",
    "time-limit": "up to the time limit",
    "output-limit": "up to the limit on windows, wake-ups and output",
}
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def _row(name: str, consumer: Consumer) -> list[str]:
    energy = "unknown" if consumer.energy_j is None else format_quantity(consumer.energy_j, "J", 4)
    return [name, format_quantity(consumer.on_s, "s", 4), energy]


@document_of.register
def execution_document(result: Execution) -> list[Block]:
    lead = (
        f"{result.cycles:,} cycles and {result.instructions:,} instructions {_ENDINGS[result.ending]}: "
        f"{format_quantity(result.duration_s, 's')} and {format_quantity(result.energy_j, 'J')} at "
        f"{format_quantity(result.supply_v, 'V')} ({result.source})."
    )
    title, windows = shortened("Windows", result.windows)
    rows = [
        [
            str(number),
            f"{window.cycles:,}",
            format_quantity(window.frequency_hz, "Hz", 4),
            format_quantity(window.duration_s, "s", 4),
            format_quantity(window.energy_j, "J", 4) if window.status == Status.OK else window.status,
        ]
        for number, window in enumerate(windows, 1)
    ]
    peripherals = [_row(state_text(each.name), each) for each in result.peripherals]
    loads = [_row(each.name, each) for each in result.loads]
    # Firmware's bytes must not steer the terminal.
    sent = _CONTROL_CHARACTERS.sub(lambda match: f"\\x{ord(match[0]):02x}", result.uart.replace("\r\n", "\n"))
    return [
        Lead(lead),
        Table(title, ["window", "cycles", "clock", "time", "energy"], rows),
        Table("Peripherals", ["name", "on for", "energy"], peripherals),
        Table("Loads, beyond the MCU's energy", ["name", "on for", "energy"], loads),
        Lines(["UART:", *sent.expandtabs().splitlines()] if sent else []),
        Notes(result.warnings, "Warning"),
    ]
