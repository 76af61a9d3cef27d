"""Real instruments, by the names that a config gives them.

A new driver is one module, and a line in DRIVERS. Its settings class has the config's keys as fields, and
an `open` method. A SCPI supply is just one more `Dialect`; any other supply is an `Output` handed to
`guard`; a streaming meter is a `SampleStream` handed to `StreamingMeter`. Vendors' libraries are imported
only when a device is opened.
"""

import re
from collections.abc import Mapping

from ...errors import InputError, suggest
from ...settings import validate
from .accumulator import AccumulatorSettings
from .avrdude import AvrdudeSettings
from .bootloader import BootloaderSettings
from .chipwhisperer import ChipWhispererSettings, open_scope
from .commands import CommandFlasherSettings
from .context import InstrumentSettings
from .joulescope import JoulescopeSettings
from .korad import KoradSettings
from .manual import ManualFlasherSettings, ManualSupplySettings
from .mspdebug import MspdebugSettings
from .ppk2 import Ppk2MeterSettings, Ppk2SupplySettings
from .pyocd import PyocdSettings
from .scpi_supplies import DIALECTS, ScpiSupplySettings

__all__ = ["DRIVERS", "open_scope", "parse_instrument"]

DRIVERS: dict[str, dict[str, type[InstrumentSettings]]] = {
    "supply": {
        **dict.fromkeys(DIALECTS, ScpiSupplySettings),
        "korad": KoradSettings,
        "ppk2": Ppk2SupplySettings,
        "manual": ManualSupplySettings,
    },
    "meter": {
        "accumulator": AccumulatorSettings,
        "ppk2": Ppk2MeterSettings,
        "joulescope": JoulescopeSettings,
        "chipwhisperer": ChipWhispererSettings,
    },
    "flasher": {
        "bootloader": BootloaderSettings,
        "mspdebug": MspdebugSettings,
        "avrdude": AvrdudeSettings,
        "pyocd": PyocdSettings,
        "command": CommandFlasherSettings,
        "manual": ManualFlasherSettings,
    },
}


def parse_instrument(role: str, table: object, origin: str) -> InstrumentSettings:
    """Checks `[bench.<role>]` of the file `origin`, and touches no device. A bare name takes the defaults."""
    drivers, within = DRIVERS[role], f"bench.{role}"
    keys = dict(table) if isinstance(table, Mapping) else {"driver": table}
    driver_key = next((key for key in keys if str(key).strip().lower() == "driver"), "driver")
    written = keys.get(driver_key)
    if not isinstance(written, str):
        raise InputError(f'{origin}: {within} needs a line such as driver = "name". {suggest("", drivers)}')
    by_letters = {_letters(name): name for name in drivers}
    if (name := by_letters.get(_letters(written))) is None:
        raise InputError(
            f"{origin}: {within}: there is no driver {written!r:.60}. {suggest(written, drivers)}"
        )
    return validate(drivers[name], keys | {driver_key: name}, origin, within)


def _letters(name: str) -> str:
    return re.sub(r"[-_\s]", "", name.lower())
