"""A bench as a whole, and how a config becomes one."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import cached_property
from typing import Protocol

from ..errors import BenchError, InputError
from ..mcu import Setting
from ..protocol.board import BAUD
from ..protocol.link import Clock, Link, WallClock
from ..units import format_quantity, parse_quantity
from .config import Config
from .instruments.commands import run_command
from .instruments.context import BenchContext, Flasher
from .instruments.links import open_link
from .instruments.manual import ManualFlasherSettings, ManualSupplySettings
from .programs import Program
from .protocols import Meter, Supply
from .virtual.bench import VirtualBench


class Bench(Protocol):
    @property
    def clock(self) -> Clock: ...

    @property
    def supply(self) -> Supply: ...

    @property
    def meter(self) -> Meter: ...

    @property
    def link(self) -> Link:
        """To the target's UART."""

    @property
    def setpoint_v(self) -> float:
        """What the supply was last set to, within its own steps."""

    def flash(self, program: Program) -> None: ...

    def set_clock(self, program: Program, setting: Setting) -> None:
        """Sets a finished image's clock by the user's own command."""

    def connect_load(self, current_a: float, accuracy: float) -> float:
        """Puts about this current through the shunt in the target's place. Returns an ammeter's reading."""

    def label(self, step: str) -> None:
        """Names the next readings. Simulated noise is seeded by it, so that rows repeat in any order."""

    def take_warnings(self) -> list[str]: ...

    def take_overclock(self) -> str | None:
        """Says how the target has run above its clock's limit since the last call, if this bench sees it."""

    def take_stack_bytes(self) -> int | None:
        """Returns the target's deepest stack since the last call, if this bench can see it."""


@contextmanager
def open_bench(config: Config, max_supply_v: float, stream: str = "") -> Iterator[Bench]:
    """Opens the devices that the config names, or without any a virtual bench.

    `stream` tells apart the copies of a bench, so that they do not meet the same faults.
    """
    with ExitStack() as devices:
        if config.bench.names_devices:
            yield LabBench(config, max_supply_v, devices)
        else:
            yield devices.enter_context(closing(VirtualBench(config.bench, config.sweep.seed, stream)))


class LabBench:
    """Opens each instrument when it is first used. `devices` closes them, and so switches the supply off."""

    def __init__(self, config: Config, max_supply_v: float, devices: ExitStack) -> None:
        self.clock = WallClock()
        self._settings = config.bench
        self._devices = devices
        self._port = devices.enter_context(ExitStack())
        self._context = BenchContext(
            self.clock, config.bench.front_end, max_supply_v, config.bench.current_limit, folder=config.folder
        )

    @cached_property
    def supply(self) -> Supply:
        settings = self._settings.supply or ManualSupplySettings(driver="manual")
        return self._devices.enter_context(settings.open(self._context))

    @cached_property
    def meter(self) -> Meter:
        # Opened after the supply, which may be the same device. Doctor reports a supply's trouble itself.
        with suppress(BenchError):
            _ = self.supply
        meter: Meter = self._devices.enter_context(self._settings.meter.open(self._context))
        return meter

    @cached_property
    def link(self) -> Link:
        return self._port.enter_context(open_link(self._settings.target.port or "", BAUD))

    @cached_property
    def _flasher(self) -> Flasher:
        settings = self._settings.flasher or ManualFlasherSettings(driver="manual")
        return self._devices.enter_context(settings.open(self._context))

    @property
    def setpoint_v(self) -> float:
        return self._context.setpoint_v or 0.0

    def flash(self, program: Program) -> None:
        _ = self.meter  # a PPK2 or a Joulescope passes no current until it is open
        if self._settings.target.port == getattr(self._settings.flasher, "port", None):
            # An Arduino's bootloader is on the target's own port, which only one program can have.
            self._port.close()
            vars(self).pop("link", None)
        self._flasher(program.image)

    def set_clock(self, program: Program, setting: Setting) -> None:
        run_command(
            self._settings.target.set_clock or [],
            folder=self._context.folder,
            image=program.image.path,
            frequency_hz=setting.frequency_hz,
            core_level=setting.core_level,
            supply_v=setting.supply_v,
        )

    def connect_load(self, current_a: float, accuracy: float) -> float:
        resistance_ohm = self.setpoint_v / current_a - self.meter.traits.burden_ohm
        request = (
            f"In the target's place, connect an ammeter and a load of {format_quantity(current_a, 'A')} "
            f"(about {format_quantity(resistance_ohm, 'ohm', 2)}). Type the ammeter's reading, like 4.02 mA:"
        )
        complaint = ""
        while True:
            try:
                reading_a = parse_quantity(self._context.prompt(complaint + request), "A")
            except InputError as error:
                complaint = f"{error} "
                continue
            if 0 < reading_a <= self._settings.current_limit:
                return reading_a
            complaint = "That is not between zero and the current limit; give its unit. "

    def label(self, step: str) -> None:
        """Real noise needs no seed."""

    def take_warnings(self) -> list[str]:
        return []

    def take_overclock(self) -> None:
        """A meter sees no clock."""

    def take_stack_bytes(self) -> None:
        """A meter sees no stack."""
