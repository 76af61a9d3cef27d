"""What people call the columns of a table of measurements."""

import re

from ...sizes import SIZES
from ...units import COUNT
from .headings import ColumnKind

CURRENT = ColumnKind(
    "current_a",
    "A",
    "current i icc idd iavg imean iin isupply amps amperage curr strom courant corriente",
    "current i icc idd consumption draw",
)
POWER = ColumnKind("power_w", "W", "power p pavg pwr leistung puissance potencia", "power p consumption")
ENERGY = ColumnKind("energy_j", "J", "energy e energie énergie energia energía", "energy e consumption")
SUPPLY = ColumnKind(
    "supply_v",
    "V",
    "supply voltage supplyvoltage vcc vdd dvcc v u vin vs vsupply vbat volt volts spannung tension voltaje",
    "supply voltage vcc vdd",
)
TIME = ColumnKind(
    "time_s",
    "s",
    "time t timestamp timestamps elapsed elapsedtime second seconds date datetime zeit temps tiempo",
    "time t timestamp timestamps elapsed",
)

# The key is the name that --column, --unit and --fill take.
QUANTITIES = {
    "supply": SUPPLY,
    "frequency": ColumnKind(
        "frequency_hz",
        "Hz",
        "frequency freq f clock clk mclk hclk sysclk fclk fcpu clockfrequency clockspeed clockrate speed "
        "clockfreq cpufreq cpufrequency cpuclock takt frequenz fréquence frecuencia",
        "frequency freq f clock clk mclk hclk sysclk speed cpu",
    ),
    "energy": ENERGY,
    "duration": ColumnKind(
        "duration_s",
        "s",
        "duration time t latency runtime executiontime exectime elapsed elapsedtime delay dauer zeit durée",
        "duration time t latency runtime",
    ),
    "current": CURRENT,
    "power": POWER,
    "charge": ColumnKind("charge_c", "C", "charge q", "charge"),
    "cycles": ColumnKind("cycles", COUNT, "cycles cyclecount clockcycles cpucycles ncycles ticks", "cycles"),
    "calls": ColumnKind("calls", COUNT, ""),  # how many jobs the readings cover; only ever named by the user
    "uncertainty": ColumnKind("energy_u_j", "J", "energyu energyuncertainty uncertainty"),
    "energy_u_random": ColumnKind("energy_u_random_j", "J", "energyurandom"),
    "energy_u_systematic": ColumnKind("energy_u_systematic_j", "J", "energyusystematic"),
    "pin": ColumnKind("pin_v", "V", "pinvoltage vpin"),
    "peak_current": ColumnKind("peak_current_a", "A", ""),
    "core_level": ColumnKind("core_level", COUNT, "corelevel vcorelevel pmmcorev"),
    "repeat": ColumnKind("repeat", COUNT, "repeat repetition rep trial run replicate"),
    "security_bits": ColumnKind("security_bits", COUNT, "securitybits"),
    **{key: ColumnKind(size.column, size.unit, size.headings) for key, size in SIZES.items()},
    "mcu": ColumnKind("mcu", None, "mcu microcontroller chip"),
    "variant": ColumnKind("variant", None, "variant firmware implementation"),
    "curve": ColumnKind("curve", None, "curve"),
    "operation": ColumnKind("operation", None, "operation op"),
    "source": ColumnKind("source", None, "source"),
    "status": ColumnKind("status", None, "status"),
    "image": ColumnKind("image", None, "image"),
    "task": ColumnKind("task", None, ""),
}
SETTINGS = ("supply", "frequency")
READINGS = ("energy", "duration", "current", "power", "charge", "cycles")
UNCERTAINTIES = ("uncertainty", "energy_u_random", "energy_u_systematic")
# What grows with the number of calls.
AMOUNTS = ("energy", "duration", "charge", "cycles")
CALL_COUNTS = re.compile(
    "(n|no|num|numberof|total)?(calls|iterations|iters|loops|executions)|(call|iteration|loop)count"
)
CLOCK_DIVIDERS = re.compile("(clock|clk)?(div|divider|divisor|prescaler)")
# The first cell of a row that sums up the others.
SUMMARY = re.compile(r"(grand |sub)?(totals?|sum|summe|average|avg|mean|median|min|max|std ?dev)\W*", re.I)
