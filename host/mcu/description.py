"""One microcontroller's limits and currents. docs/mcu-files.md describes the file that this mirrors."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Self, get_args

from pydantic import Field, model_validator

from ..errors import InputError
from ..options import option
from ..settings import Hertz, Settings, Volts
from ..units import format_quantity
from .clocks import ClockChoice, Clocks, RegisterRange, registers_at
from .currents import (
    ActiveCurrent,
    BoardAllowance,
    Memory,
    ModuleCurrent,
    SleepCurrent,
    count_current_a,
    interpolate,
    sleep_by_supply,
)
from .modes import SleepMode, lighter_modes, usual_mode

_CYCLE_COUNTS: dict[str, Memory] = {f"{memory}_cycles": memory for memory in get_args(Memory)}
TAG_MCU = "tag"
"""The `mcu` of the variants that run on the tag, which is a netlist."""


class IllegalSetting(InputError):
    """The chip is not specified to run at this supply and clock."""


@dataclass(frozen=True)
class Setting:
    """A legal operating point, with the clock that the chip really gives."""

    supply_v: float
    frequency_hz: float
    core_level: int | None
    clock_setting: int
    registers: dict[str, int]
    sent: tuple[int, ...] = ()
    """The values of the registers that the firmware is sent beside the level and the setting."""


class SpeedLimit(Settings):
    supply: Volts
    frequency: Hertz


class Level(Settings):
    """A core voltage level. A chip with no choice of level has one, without a number."""

    level: int | None = None
    core: Volts | None = None
    brown_out: Volts | None = None
    starts_at: Volts | None = None
    """The supply at which the brown-out detector is sure to let go, where that is above the lowest limit."""
    limits: tuple[SpeedLimit, ...] = Field(min_length=1)
    """The highest clock by rising supply: straight lines between entries, level after the last."""
    registers: dict[str, int] = Field(default_factory=dict)
    ranges: tuple[RegisterRange, ...] = ()
    """Registers that follow both the level and the clock, such as wait states, by rising frequency."""

    @model_validator(mode="after")
    def _rising(self) -> Self:
        supplies = [limit.supply for limit in self.limits]
        if supplies != sorted(set(supplies)):
            raise ValueError("list the limits by rising supply, each once.")
        return self

    @property
    def min_supply_v(self) -> float:
        return self.limits[0].supply

    def max_frequency_hz(self, supply_v: float) -> float:
        """Zero below the level's lowest supply."""
        if supply_v < self.min_supply_v:
            return 0.0
        points = [(limit.supply, limit.frequency) for limit in self.limits]
        return interpolate(min(supply_v, points[-1][0]), points)

    def supply_for(self, frequency_hz: float) -> float | None:
        """The lowest supply at which this level may run the clock, if there is one."""
        if frequency_hz > self.limits[-1].frequency:
            return None
        if frequency_hz <= self.limits[0].frequency:
            return self.min_supply_v
        return interpolate(frequency_hz, [(limit.frequency, limit.supply) for limit in self.limits])


class ElfMarks(Settings):
    """What the ELF file of an image for this chip may say. An empty list allows anything."""

    devices: tuple[str, ...] = ()
    cores: tuple[str, ...] = ()
    """The chip's own comes first."""
    last_vector: int | None = None
    """The number of an AVR's last interrupt."""
    registers: dict[str, int] = Field(default_factory=dict)
    """Addresses that the makers' linker scripts give as symbols."""


class TemperatureRows(Settings):
    """The data sheet's sleep currents at a temperature other than 25 °C."""

    celsius: float
    sleep: tuple[SleepCurrent, ...] = Field(min_length=1)


class Mcu(Settings):
    format_version: int = Field(default=1, ge=1, le=2)
    name: str
    sources: tuple[str, ...] = ()
    unconfirmed: tuple[str, ...] = ()
    """Figures that could not be checked against their source. Answers repeat them."""
    corrected_from: tuple[str, ...] = ()
    """The readings that moved the currents off the data sheet's. Answers repeat them."""
    simulator: str | None = None
    """The simulator's model of this chip, where there is one."""
    machine: str | None = None
    """The architecture as ELF files name it, so that an image for another one is refused."""
    elf: ElfMarks = ElfMarks()
    default_trigger: str | None = None
    """The pin that opens windows when none is named."""
    supervisor_pin: str | None = None
    """The input on which firmware learns that a harvester's store is low."""
    device_id: int | None = None
    brown_out_causes: tuple[int, ...] = ()
    """The reset causes, as the firmware reports them, that mean a low supply."""
    max_supply: Volts
    regulated: bool = False
    """The core sits behind a linear regulator, so its current does not follow the supply."""
    level_register: str | None = None
    """The name under which answers give the core level."""
    levels: tuple[Level, ...] = Field(min_length=1)
    clock: Clocks = Clocks()
    active: tuple[ActiveCurrent, ...] = ()
    sleep: tuple[SleepCurrent, ...] = ()
    modes: tuple[SleepMode, ...] = ()
    modules: dict[str, ModuleCurrent] = Field(default_factory=dict)
    """By the simulator's name for the state. One that is missing has no price, and answers say so."""
    on_after_reset: tuple[str, ...] = ()
    on_in_platform: tuple[str, ...] = ()
    """The modules that run unless firmware stops them, and those of a workload's window, but the clock's."""
    needless_asleep: tuple[str, ...] = ()
    """The modules that sleep itself does not need. `lifetime` points out those that are left on."""
    only_in: dict[str, tuple[str, ...]] = Field(default_factory=dict)
    """For a module that deeper sleep stops, the sleep modes that leave it on. `*` is any other module."""
    temperatures: tuple[TemperatureRows, ...] = ()
    allowances: tuple[BoardAllowance, ...] = ()

    @model_validator(mode="after")
    def _modes_described(self) -> Self:
        described = [mode.name for mode in self.modes]
        # Format 2 lists all modes, so a later one can be charged as the one before it.
        needing = described[:1] if self.format_version > 1 else described
        if unpriced := [name for name in needing if name not in self.sleep_modes]:
            raise ValueError(f"modes: '{unpriced[0]}' has no current. Add a [[sleep]] entry for it.")
        for rows in (self.sleep, *(each.sleep for each in self.temperatures)):
            if lone := sorted({row.mode for row in rows} - {row.mode for row in rows if not row.when}):
                raise ValueError(f"sleep: give '{lone[0]}' an entry without 'when' too.")
        missing = [name for name in self.sleep_modes if name not in described]
        if missing and self.format_version > 1:
            raise ValueError(f"modes: say what '{missing[0]}' keeps, in a [[modes]] entry.")
        return self

    @model_validator(mode="after")
    def _counts_priced(self) -> Self:
        for table in (table for table in self.active if table.count):
            alike = [each for each in self.active if each.level in (table.level, None)]
            rows = [each for each in alike if (each.count, each.supply) == (table.count, table.supply)]
            if sum(row.is_baseline for row in rows) != 1 or len(rows) < 2:
                raise ValueError(
                    f"active: at each supply and level, '{table.count}' needs one table with "
                    "per_cycle = 0 throughout, and at least one other."
                )
            if not any(each.count is None and each.memory == "flash" for each in alike):
                raise ValueError("active: add a table without a 'count', for code whose mix is unknown.")
        return self

    @model_validator(mode="after")
    def _sent_registers_known(self) -> Self:
        for level in self.levels if self.clock.sent else ():
            top_hz = level.limits[-1].frequency
            for clock in filter(None, map(self.clock.nearest, self.clock.between(0, top_hz))):
                registers = self.registers_for(level.level, clock)
                if wrong := [name for name in self.clock.sent if not 0 <= registers.get(name, -1) <= 0xFFFF]:
                    raise ValueError(
                        f"clock.sent: give '{wrong[0]}' a value from 0 to 65535 at "
                        f"{format_quantity(clock.frequency_hz, 'Hz')}, on every level that allows that clock."
                    )
        return self

    @property
    def sleep_modes(self) -> list[str]:
        return list(dict.fromkeys(entry.mode for entry in self.sleep))

    def mode(self, name: str) -> SleepMode | None:
        """What the mode keeps: as the file says, else as its name usually means. None if neither tells."""
        return next((mode for mode in self.modes if mode.name == name), usual_mode(name))

    def lighter_modes(self, name: str) -> list[str]:
        """The modes that stop less than this one, deepest first: by the file's order, else by usual names."""
        described = [mode.name for mode in self.modes]
        return described[: described.index(name)][::-1] if name in described else lighter_modes(name)

    def default_sleep_mode(self) -> str:
        """The deepest mode that keeps RAM and a timer.

        Where none is known to, it is the dearest of those that might, which no mode that does can exceed.
        """

        def current_a(name: str) -> float:
            return self.sleep_current_a(name, self.usual_supply_v)

        modes = {name: self.mode(name) for name in self.sleep_modes}
        if fit := [name for name, mode in modes.items() if mode and mode.resumes_on_time]:
            return min(fit, key=current_a)
        if unknown := [name for name, mode in modes.items() if mode is None]:
            return max(unknown, key=current_a)
        named = f"one of its modes ({', '.join(modes)}) or " if modes else ""
        raise InputError(
            f"The {self.name}'s file has no sleep mode that keeps RAM and a timer. "
            f"Give {named}the current between jobs, like {option('sleep', '2 uA')}."
        )

    @property
    def min_supply_v(self) -> float:
        return min(level.min_supply_v for level in self.levels)

    @property
    def usual_supply_v(self) -> float:
        """For a command that is given none: 3 V, or the lowest supply of a chip that cannot take it."""
        return 3.0 if self.min_supply_v <= 3.0 <= self.max_supply else self.min_supply_v

    def max_frequency_hz(self, supply_v: float) -> float:
        """The fastest clock that any core level allows. Zero below the chip's lowest supply."""
        return max(level.max_frequency_hz(supply_v) for level in self.levels)

    @property
    def fastest_hz(self) -> float:
        return max(level.limits[-1].frequency for level in self.levels)

    def check_supply(self, supply_v: float) -> None:
        """Refuses a supply outside the chip's range."""
        if not self.min_supply_v <= supply_v <= self.max_supply:
            raise InputError(
                f"The {self.name} runs from {format_quantity(self.min_supply_v, 'V')} to "
                f"{format_quantity(self.max_supply, 'V')}, not {format_quantity(supply_v, 'V')}. Change it."
            )

    @property
    def caveats(self) -> list[str]:
        """The unconfirmed figures and the corrections, as warnings that name the chip."""
        corrected = [f"Currents corrected for the {origin}." for origin in corrections([self])]
        return [*as_caveats(unconfirmed_figures([self])), *corrected]

    def has_figures_of(self, other: "Mcu") -> bool:
        """Whether two files agree on all limits and currents."""
        names = ("max_supply", "regulated", "levels", "clock", "active", "sleep", "modules", "allowances")
        return all(getattr(self, name) == getattr(other, name) for name in names)

    def level(self, core_level: int | None) -> Level:
        for level in self.levels:
            if level.level == core_level:
                return level
        raise IllegalSetting(f"The {self.name} has no core level {core_level}.")

    def is_legal(self, supply_v: float, frequency_hz: float, core_level: int | None = None) -> bool:
        """Without a core level, whether any level allows it."""
        return supply_v <= self.max_supply and any(
            self.clock.minimum <= frequency_hz <= level.max_frequency_hz(supply_v)
            for level in self.levels
            if core_level in (None, level.level)
        )

    def setting(self, supply_v: float, frequency_hz: float) -> Setting:
        """The lowest legal core level, and the nearest clock that it allows. Raises IllegalSetting."""
        for level in self.levels:
            limit_hz = level.max_frequency_hz(supply_v)
            clock = self.clock.nearest(frequency_hz, limit_hz)
            if clock and self.is_legal(supply_v, frequency_hz, level.level):
                return self.setting_at(supply_v, level.level, clock)
        raise IllegalSetting(self._why_illegal(supply_v, frequency_hz))

    def setting_at(self, supply_v: float, core_level: int | None, clock: ClockChoice) -> Setting:
        """The setting of a level and a clock that are known to be legal together."""
        registers = self.registers_for(core_level, clock)
        sent = tuple(registers[name] for name in self.clock.sent)
        return Setting(supply_v, clock.frequency_hz, core_level, clock.setting, registers, sent)

    def registers_for(self, core_level: int | None, clock: ClockChoice | None) -> dict[str, int]:
        """The registers to ship: the level's, then the clock's, then those that follow both."""
        registers = {}
        if self.level_register and core_level is not None:
            registers[self.level_register] = core_level
        level = next((level for level in self.levels if level.level == core_level), None)
        if level:
            registers |= level.registers
        if clock:
            registers |= clock.registers | registers_at(level.ranges if level else (), clock.frequency_hz)
        return registers

    def _why_illegal(self, supply_v: float, frequency_hz: float) -> str:
        if supply_v > self.max_supply:
            return f"the {self.name} takes at most {format_quantity(self.max_supply, 'V')}"
        if frequency_hz < self.clock.minimum:
            return f"the {self.name}'s slowest clock is {format_quantity(self.clock.minimum, 'Hz')}"
        needed = [supply for level in self.levels if (supply := level.supply_for(frequency_hz))]
        if needed:
            return f"the {self.name} needs at least {format_quantity(min(needed), 'V')} for that clock"
        return f"the {self.name}'s fastest clock is {format_quantity(self.fastest_hz, 'Hz')}"

    def active_current_a(
        self, supply_v: float, frequency_hz: float, core_level: int | None, memory: Memory = "flash"
    ) -> float:
        """The typical current of code whose mix is unknown. A memory with no table is charged as flash."""
        tables = [table for table in self.active if table.level in (core_level, None) and not table.count]
        in_flash = [table for table in tables if table.memory == "flash"]
        tables = [table for table in tables if table.memory == memory] or in_flash or tables
        if not tables:
            raise InputError(f"The {self.name}'s file gives no active current. Add an [[active]] table.")
        return self._at_supply(supply_v, [(table.supply, table.typical_a(frequency_hz)) for table in tables])

    def count_currents_a(
        self, supply_v: float, frequency_hz: float, core_level: int | None, names: Iterable[str]
    ) -> dict[str, float]:
        """The current of each of these counts, if it happened once in every cycle.

        A count that the file has no rows for is left out: its tables for each memory hold it already.
        One with a module's name counts the cycles in which that draws.
        """
        rows = [table for table in self.active if table.count and table.level in (core_level, None)]
        baselines = [row for row in rows if row.is_baseline]
        currents = {}
        for name in names:
            if name == "flash_cycles" and baselines:
                by_supply = [(row.supply, row.typical_a(frequency_hz)) for row in baselines]
                currents[name] = self._at_supply(supply_v, by_supply)
            elif name in _CYCLE_COUNTS:
                currents[name] = self.active_current_a(
                    supply_v, frequency_hz, core_level, _CYCLE_COUNTS[name]
                )
            elif name in self.modules:
                currents[name] = self.modules[name].current_a(supply_v, frequency_hz, core_level)
            elif own := [row for row in rows if row.count == name]:
                by_supply = [
                    (volts, count_current_a([row for row in own if row.supply == volts], frequency_hz))
                    for volts in {row.supply for row in own}
                ]
                currents[name] = self._at_supply(supply_v, by_supply)
        return currents

    def sleep_current_a(
        self,
        mode: str,
        supply_v: float,
        core_level: int | None = None,
        *,
        frequency_hz: float | None = None,
        states: Collection[str] | None = None,
    ) -> float:
        """From the entries of the nearest core level that the data sheet lists for the mode.

        Where the current follows the clock and none is given, it is that of the chip's fastest.
        """
        frequency_hz = frequency_hz or self.fastest_hz
        entries = [entry for entry in self.sleep if entry.mode == mode]
        if not entries:
            modes = ", ".join(self.sleep_modes) or "none"
            raise InputError(f"The {self.name}'s file gives no current for '{mode}'. Its modes: {modes}.")
        held = self.states_in_sleep_current(mode, states)
        entries = [entry for entry in entries if entry.when == held]
        nearest = min((entry.level for entry in entries), key=lambda n: abs((n or 0) - (core_level or 0)))
        of_level = [entry for entry in entries if entry.level == nearest]
        return self._at_supply(supply_v, sleep_by_supply(of_level, frequency_hz))

    def states_in_sleep_current(self, mode: str, states: Collection[str] | None) -> tuple[str, ...]:
        """The longest `when` of the mode that these states meet. None stands for those that it assumes."""
        if states is None:
            states = next((each.assumes for each in self.modes if each.name == mode), ())
        whens = dict.fromkeys(entry.when for entry in self.sleep if entry.mode == mode)
        return max((when for when in whens if all(state in states for state in when)), key=len, default=())

    def worst_current_ratio(self, core_level: int | None) -> float | None:
        """The data sheet's largest ratio of maximum to typical active current: the level's, else any."""
        of_level = [table for table in self.active if table.level == core_level]
        for tables in (of_level, self.active):
            if ratios := [ratio for table in tables for ratio in table.maximum_ratios()]:
                return max(ratios)
        return None

    def _at_supply(self, supply_v: float, currents: list[tuple[float, float]]) -> float:
        if len(currents) == 1 and not self.regulated:
            currents = [(0.0, 0.0), *currents]
        return max(interpolate(supply_v, sorted(dict(currents).items())), 0.0)


def unconfirmed_figures(mcus: Iterable[Mcu | None]) -> tuple[str, ...]:
    """What the chips' files mark as unconfirmed, each after its chip's name."""
    chips = {mcu.name: mcu for mcu in mcus if mcu}
    return tuple(f"{name}: {figure}" for name, mcu in chips.items() for figure in mcu.unconfirmed)


def corrections(mcus: Iterable[Mcu | None]) -> tuple[str, ...]:
    """What the chips' files were corrected from, each after its chip's name."""
    origins = (f"{mcu.name} from {origin}" for mcu in mcus if mcu for origin in mcu.corrected_from)
    return tuple(dict.fromkeys(origins))


def as_caveats(figures: Iterable[str]) -> list[str]:
    return [f"Unconfirmed for the {figure}" for figure in figures]
