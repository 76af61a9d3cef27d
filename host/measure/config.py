"""A sweep's config file. docs/config.md describes each key."""

import math
import re
from collections.abc import Mapping
from dataclasses import replace
from datetime import date
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, ValidationInfo, model_validator

from ..columns import LIFETIME, own_columns
from ..errors import InputError
from ..files import as_path
from ..mcu.board_file import BoardSetting
from ..settings import (
    Amperes,
    Farads,
    FilePath,
    Hertz,
    Ohms,
    OneOrMore,
    Seconds,
    Settings,
    Share,
    Volts,
    read_toml,
    validate,
)
from ..toolchain import ToolchainSettings
from ..toolchain.user_programs import as_arguments
from ..toolchain.variants import WORKLOAD_FILE
from ..units import parse_quantity
from .instruments import parse_instrument
from .instruments.commands import Command
from .instruments.context import FrontEnd, Port
from .protocols import BenchTraits
from .virtual_settings import VirtualSettings

MAX_WINDOWS = 1_000_000
MAX_BUILDS = 1000
DEFAULT_INPUTS = 10
"""With fewer, a bound that holds for 99 of 100 others lies far above the mean."""
MAX_LABEL_CHARS = 200
WAITS_FOR_COMMANDS = (
    "waits for commands, and so has no life of its own. Sweep it without 'lifetime', and give "
    "`jouletune harvest` the battery and the period."
)
INSTRUMENT_ROLES = ("supply", "meter", "flasher")

LAB_TRAITS = BenchTraits("measured", supply_tolerance=0.005, most_decoupling_f=10e-6)
VIRTUAL_TRAITS = BenchTraits(
    "simulated",
    0.0,
    has_exact_parts=True,
    has_free_gain=True,
    can_be_copied=True,
    sees_calls=True,
    needs_chip_model=True,
)

ConfigSource = str | Path | Mapping[str, Any]


def _expand(axis: object, unit: str) -> object:
    if not isinstance(axis, Mapping):
        return axis if isinstance(axis, list | tuple) else [axis]
    ends = {str(key).strip().lower(): value for key, value in axis.items()}
    if ends.keys() != {"from", "to", "step"}:
        raise ValueError(f"a range has the keys from, to and step, not {', '.join(ends) or 'none'}.")
    first, last, step = (parse_quantity(ends[key], unit) for key in ("from", "to", "step"))
    if step <= 0 or last < first:
        raise ValueError("a range must rise. Make 'step' positive, and 'to' no less than 'from'.")
    if (last - first) / step > MAX_WINDOWS:
        raise ValueError(f"the range has over {MAX_WINDOWS:,} values. Take a larger step, and give its unit.")
    return [round(first + n * step, 9) for n in range(math.floor((last - first) / step + 1e-9) + 1)]


def _checked_labels(labels: dict[str, Any]) -> dict[str, Any]:
    checked: dict[str, Any] = {}
    for written, value in labels.items():
        name = written.strip().lower()
        if not re.fullmatch(r"[^\W\d_][\w -]{0,59}", name):
            raise ValueError(f"{written!r:.70} cannot name a column. Use up to 60 letters and digits.")
        if name in checked or not own_columns([re.sub(r"[- ]+", "_", name)]):
            raise ValueError(f"the run has a column '{name}' already. Give the label another name.")
        if isinstance(value, bool | date):
            value = str(value).lower()
        is_text = isinstance(value, str) and value.isprintable() and 0 < len(value.strip()) <= MAX_LABEL_CHARS
        if not is_text and not (isinstance(value, int | float) and abs(value) < 1e15):
            raise ValueError(
                f"'{name}' must be a number or one line of up to {MAX_LABEL_CHARS} characters, like \"A\". "
                "For several values, sweep once for each."
            )
        checked[name] = value.strip() if is_text else value
    return checked


def option_text(value: object) -> str:
    """Writes an option's value as the user's build gets it, and as names and rows hold it."""
    text = str(value).lower() if isinstance(value, bool) else str(value)
    if not isinstance(value, str | int | float) or not text.isprintable() or len(text) > MAX_LABEL_CHARS:
        raise ValueError(f"{value!r:.70} is no number, and no line of up to {MAX_LABEL_CHARS} characters.")
    if re.search(r"(^|[\s=]|^-\w)([A-Za-z]:[/\\]|/\w+/)", text):
        raise ValueError(f"a run may be shared, so it holds no absolute path. Make {text!r:.70} relative.")
    return text


def _variant_or_folder(name: str, info: ValidationInfo) -> str:
    """Makes a folder's path absolute, and leaves a variant's name as it is."""
    folder = (info.context or Path()) / as_path(name)
    is_folder = re.match(r"[^:]*[/\\]|\.\.?$", name) or (folder / WORKLOAD_FILE).is_file()
    return str(folder.resolve()) if is_folder else name


def _as_commands(build: object) -> list[list[str]]:
    commands = [build]
    if isinstance(build, list | tuple) and build and all(isinstance(each, list | tuple) for each in build):
        commands = list(build)
    return [as_arguments(command, '["make", "-B", "F_CPU={frequency_hz}"]') for command in commands]


class FinishedImage(Settings):
    """Firmware that jouletune's builder did not make: a file, or what the user's own `build` writes there.

    Unless it speaks the target protocol, it runs from reset and sets its own clock.
    """

    path: FilePath
    mcu: str
    name: str | None = None
    build: Annotated[list[list[str]], BeforeValidator(_as_commands)] | None = None
    timeout: Annotated[Seconds, Field(gt=0)] = 1800.0
    """For each command of the build."""
    built_for: Hertz | None = None
    """The clock that its build was told. Unlike `clock`, it yields to the firmware's own."""
    options: dict[str, Annotated[str, BeforeValidator(option_text)]] = Field(default_factory=dict)
    """What it was built with, for the rows."""
    workload: Annotated[str, AfterValidator(_variant_or_folder)] | None = None
    """The variant or folder whose operations and check hold for an image that speaks the protocol."""
    task: str | None = Field(default=None, min_length=1, max_length=MAX_LABEL_CHARS)
    trigger: str | None = None
    function: str | None = None
    operations: OneOrMore[str] = Field(default=["run"], min_length=1)
    """Names for its windows, in the order in which they come after a reset."""
    repeating: OneOrMore[str] | None = None
    """Which of them the later windows are, in turn. With one operation, they are all its calls."""
    clock: Hertz | None = None
    run_time: Seconds | None = None

    @property
    def names_a_window(self) -> bool:
        return bool(self.trigger or self.function) or self.operations != ["run"]

    @model_validator(mode="after")
    def _one_window(self) -> Self:
        if self.trigger and self.function:
            raise ValueError("give 'trigger' or 'function', not both.")
        for name in set(self.repeating or ()) - set(self.operations):
            raise ValueError(f"'repeating' names '{name}', which is not in 'operations'. Add it there.")
        return self


class SweepSettings(Settings):
    variants: OneOrMore[str] = Field(default_factory=list)
    images: OneOrMore[FinishedImage] = Field(default_factory=list)
    workloads: OneOrMore[FilePath] = Field(default_factory=list)
    mcu_files: OneOrMore[FilePath] = Field(default_factory=list)
    options: dict[str, Annotated[OneOrMore[Any], Field(min_length=1)]] = Field(default_factory=dict)
    operations: OneOrMore[str] = Field(default_factory=list)
    supply: Annotated[list[Volts], BeforeValidator(partial(_expand, unit="V")), Field(min_length=1)]
    frequency: Annotated[list[Hertz], BeforeValidator(partial(_expand, unit="Hz"))] = Field(
        default_factory=list
    )
    repeats: int | None = Field(default=None, ge=1)
    labels: Annotated[dict[str, Any], AfterValidator(_checked_labels)] = Field(default_factory=dict)
    trigger: str | None = None
    function: str | None = None
    """With `trigger`, another window for the variants than the whole of `measure()`."""
    calls: int = Field(default=1, ge=1, le=0xFFFF)
    seed: int = 1
    lifetime: bool = False
    duration: Annotated[Seconds, Field(gt=0)] | None = None
    """How long each life is simulated."""

    @property
    def builds_firmware(self) -> bool:
        return bool(self.variants or self.workloads)

    @property
    def repeats_everywhere(self) -> int:
        """The windows at every setting. Without `repeats`, further inputs run at a few settings only."""
        return self.repeats or 1

    @model_validator(mode="after")
    def _something_to_run(self) -> Self:
        if not (self.variants or self.workloads or self.images):
            raise ValueError("'variants' is missing or empty. `jouletune variants` lists the names.")
        if self.trigger and self.function:
            raise ValueError("give 'trigger' or 'function', not both.")
        if (self.trigger or self.function) and not self.builds_firmware:
            raise ValueError(
                "here 'trigger' and 'function' are for variants. Move the key to [[sweep.images]]."
            )
        if self.builds_firmware and not self.frequency:
            raise ValueError(
                """'frequency' is missing or empty. Add it, like frequency = ["1 MHz", "8 MHz"]."""
            )
        return self

    @model_validator(mode="after")
    def _has_a_life(self) -> Self:
        if self.duration and not self.lifetime:
            raise ValueError("'duration' goes with lifetime = true. For windows, give an image's 'run_time'.")
        if self.lifetime and self.builds_firmware:
            raise ValueError(f"'lifetime' is for [[sweep.images]]. A variant {WAITS_FOR_COMMANDS}")
        if self.lifetime and any(LIFETIME in image.operations for image in self.images):
            raise ValueError(
                f"'{LIFETIME}' names the rows of the mean current. Give the operation another name."
            )
        return self


class TargetSettings(Settings):
    port: Port | None = None
    set_clock: Command | None = None
    """The user's own program that sets a finished image's clock."""


class BenchSettings(Settings):
    shunt: Ohms = 10.0
    gain: float = Field(default=4.0, gt=0)
    reference: Volts = 0.5
    decoupling: Farads = 0.0
    current_limit: Amperes = Field(default=0.05, gt=0)
    board_current: Amperes = 0.0
    """What the board's own loads draw through the meter while the chip sleeps."""
    board: BoardSetting | None = None
    """What lies around a simulated chip."""
    make_up_drop: bool = True
    supply_tolerance: Share | None = None
    calibration: FilePath | None = None
    calibration_max_age: Seconds = 30 * 86400.0
    reference_every: int = Field(default=50, ge=0)
    formula: Literal["corrected", "equation-4"] = "corrected"
    # load_config replaces these three tables with their drivers' settings.
    supply: Any = None
    meter: Any = None
    flasher: Any = None
    target: TargetSettings = TargetSettings()
    virtual: VirtualSettings = VirtualSettings()

    @model_validator(mode="after")
    def _virtual_or_real(self) -> Self:
        if self.names_devices and self.meter is None:
            raise ValueError("instruments are named but no meter. Add [bench.meter], or remove them all.")
        if self.names_devices and self.virtual != VirtualSettings():
            raise ValueError("[bench.virtual] cannot go with real instruments. Remove one or the other.")
        return self

    def check_target_port(self) -> None:
        """Refuses a real bench that could not send the target its commands."""
        if self.names_devices and not self.target.port:
            raise InputError("bench.target.port: this key is missing. Name the serial port of the board.")

    @property
    def names_devices(self) -> bool:
        return bool(self.instruments) or self.target != TargetSettings()

    @property
    def traits(self) -> BenchTraits:
        if self.names_devices:
            return LAB_TRAITS
        # Like a lab, it knows only the parts' tolerances, and not how far off they really are.
        flaws = self.virtual
        return replace(
            VIRTUAL_TRAITS,
            has_exact_parts=not (flaws.gain_error or flaws.gain_drift or flaws.nonlinearity),
            supply_tolerance=LAB_TRAITS.supply_tolerance if flaws.supply_error else 0.0,
        )

    @property
    def instruments(self) -> dict[str, Any]:
        return {role: table for role in INSTRUMENT_ROLES if (table := getattr(self, role)) is not None}

    @property
    def front_end(self) -> FrontEnd:
        return FrontEnd(self.shunt, self.gain, self.reference)


class Config(Settings):
    format_version: int = Field(default=1, ge=1, le=1)
    sweep: SweepSettings
    bench: BenchSettings = Field(default_factory=BenchSettings)
    toolchain: ToolchainSettings = ToolchainSettings()
    folder: FilePath = Field(default=Path(), validate_default=True)
    """Where the user's own commands run."""

    @model_validator(mode="after")
    def _target_has_port(self) -> Self:
        if self.sweep.builds_firmware:
            self.bench.check_target_port()
        return self

    @model_validator(mode="after")
    def _lifetime_is_simulated(self) -> Self:
        if self.sweep.lifetime and self.bench.names_devices:
            raise ValueError(
                "sweep.lifetime: a real bench measures only windows. Record some periods with the meter's "
                "own program, and give that capture to `jouletune lifetime`."
            )
        return self


def load_config(source: ConfigSource) -> Config:
    """Reads a config from a file, whose paths are relative to its folder, or from dictionaries."""
    if isinstance(source, Mapping):
        tables, origin, folder = source, "config", Path.cwd()
    else:
        tables, origin, folder = read_toml(as_path(source)), str(source), as_path(source).resolve().parent
    config = validate(Config, tables, origin, folder=folder)
    instruments = {
        role: parse_instrument(role, table, origin) for role, table in config.bench.instruments.items()
    }
    return config.model_copy(update={"bench": config.bench.model_copy(update=instruments)})
