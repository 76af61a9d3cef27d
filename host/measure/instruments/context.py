"""What every driver is given, and the three kinds of settings that open one."""

import sys
from abc import abstractmethod
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from pydantic import Field

from ...errors import BenchError
from ...protocol.link import Clock
from ...settings import Settings
from ...toolchain import Image
from ..protocols import Meter, Supply
from .accumulator_protocol import CODES, ZERO_CODE

_Device = TypeVar("_Device")

ADDRESS = Field(json_schema_extra={"address": True})
"""Marks a setting that says where a device is, and changes nothing that is measured."""

Port = Annotated[str, Field(min_length=1), ADDRESS]
OptionalAddress = Annotated[str | None, Field(coerce_numbers_to_str=True), ADDRESS]

GatingName = Literal["level", "pulses"]
"""A window lasts while the trigger is high, or from one rising edge to the next."""


def notify_on_terminal(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def prompt_on_terminal(message: str) -> str:
    notify_on_terminal(message)
    try:
        return input()
    except EOFError:
        raise BenchError(
            "A manual instrument needs someone at the keyboard. Run this in a terminal, or name a driver."
        ) from None


@dataclass(frozen=True)
class FrontEnd:
    """A shunt, a DC amplifier, and a converter that spans plus and minus its reference."""

    shunt_ohm: float
    gain: float
    reference_v: float

    @property
    def step_a(self) -> float:
        """The current of one code. No current is code 512."""
        return 2 * self.reference_v / (CODES * self.shunt_ohm * self.gain)

    @property
    def full_scale_a(self) -> float:
        return (CODES - 1 - ZERO_CODE) * self.step_a


@dataclass
class BenchContext:
    """The clock, limits and open devices that one bench's supply, meter and flasher share."""

    clock: Clock
    front_end: FrontEnd
    max_supply_v: float
    """No supply is ever set above this: the MCU's maximum."""
    current_limit_a: float
    prompt: Callable[[str], str] = prompt_on_terminal
    """Shows the operator a request, and returns the line that they type."""
    notify: Callable[[str], None] = notify_on_terminal
    folder: Path = Path()
    """Where the user's own commands run: the config's folder."""
    setpoint_v: float | None = field(default=None, init=False)
    """What the supply was last set to. A PPK2's calibration depends on it."""
    devices: dict[str, Any] = field(default_factory=dict, init=False)
    """The open devices that can fill two roles."""
    _users: dict[str, list[ExitStack]] = field(default_factory=dict, init=False)

    @contextmanager
    def share(self, name: str, opener: Callable[[], AbstractContextManager[_Device]]) -> Iterator[_Device]:
        """Lends a device that fills two roles. The first user opens it, and the last one closes it."""
        if name in self.devices:
            self._users[name].append(ExitStack())
        else:
            closer = ExitStack()
            self.devices[name] = closer.enter_context(opener())
            self._users[name] = [closer]
        try:
            yield self.devices[name]
        finally:
            with self._users[name].pop():
                if not self._users[name]:
                    del self.devices[name]


Flasher = Callable[[Image], None]
"""Writes the image, verifies it and lets it start. The target must have power."""


class InstrumentSettings(Settings):
    driver: str


class SupplySettings(InstrumentSettings):
    @abstractmethod
    def open(self, context: BenchContext) -> AbstractContextManager[Supply]:
        """Opens the supply. Call it in the main thread: only there can a SIGTERM switch it off."""


class MeterSettings(InstrumentSettings):
    @abstractmethod
    def open(self, context: BenchContext) -> AbstractContextManager[Meter]: ...


class FlasherSettings(InstrumentSettings):
    @abstractmethod
    def open(self, context: BenchContext) -> AbstractContextManager[Flasher]: ...


def without_addresses(settings: Settings) -> dict[str, Any]:
    """Returns what resuming compares: the settings as JSON values, less ports and serial numbers."""
    kept = {}
    for name, value in settings.model_dump(mode="json").items():
        if type(settings).model_fields[name].json_schema_extra != ADDRESS.json_schema_extra:
            inner = getattr(settings, name)
            kept[name] = without_addresses(inner) if isinstance(inner, Settings) else value
    return kept
