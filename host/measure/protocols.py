"""The seam between a sweep and its bench: a supply, a target and a meter, on one clock."""

from dataclasses import dataclass
from typing import Protocol

from ..columns import Status


@dataclass(frozen=True)
class BenchTraits:
    """What a sweep needs to know of its bench, even before any device is open."""

    source: str
    """For the column of that name."""
    supply_tolerance: float
    """Unless the config gives one."""
    most_decoupling_f: float = 0.0
    """What the board may have behind the shunt, where the config does not say."""
    has_exact_parts: bool = False
    """So its meter's nominal scale is right without a calibration."""
    has_free_gain: bool = False
    """So a plan may lower it, where a point would clip."""
    can_be_copied: bool = False
    """So batches can be measured side by side, in other processes."""
    sees_calls: bool = False
    """A function's call can be a window, with no pin."""
    needs_chip_model: bool = False
    """It runs only what the simulator runs, and draws the MCU file's currents."""


@dataclass(frozen=True)
class SupplyReading:
    measured_v: float | None
    """None where the supply cannot measure its output."""
    in_current_limit: bool


class Supply(Protocol):
    def set_voltage(self, setpoint_v: float) -> None:
        """Turns the output on if it was off, limits first, and returns once the voltage has settled."""

    def read(self) -> SupplyReading: ...

    def switch_off(self) -> None: ...


@dataclass(frozen=True)
class MeterReading:
    """The current over one window, by the meter's nominal scale: not zeroed and not calibrated."""

    duration_s: float
    samples: int
    mean_a: float
    mean_square_a2: float
    minimum_a: float
    maximum_a: float
    status: Status = Status.OK
    """CLIPPED, OVERFLOW, GAPPED, CUT_OFF or EXTRA_TRIGGER where the meter itself has doubts."""
    drop_rise_v: float = 0.0
    """For a meter that switches its shunts: their drop at the window's end, less that at its start."""
    filtered_out_a: float = 0.0
    """What its filter for the spikes of switching took from the mean. Some of that may have been real."""
    parts: int = 1
    """How many windows were added up into it. Each has edges of its own."""


@dataclass(frozen=True)
class MeterTraits:
    """What the arithmetic after a reading needs to know of the meter."""

    name: str
    """Model and version, for a run's provenance."""
    sample_rate_hz: float
    full_scale_a: float
    step_a: float
    """The current of one code, or the resolution."""
    burden_ohm: float
    """The fixed resistance that it puts between the supply and the MCU."""
    gain_tolerance: float
    """The limit of its uncalibrated gain error, as a share."""
    needs_zeroing: bool
    """Its reading with no current must be measured and subtracted."""


class Meter(Protocol):
    """Raises Doubt for trouble that may pass, and BenchError for the rest."""

    @property
    def traits(self) -> MeterTraits: ...

    def arm(self) -> None:
        """Forgets earlier windows and starts to watch the trigger."""

    def collect(self) -> list[MeterReading]:
        """Returns every window since `arm`, once the target is done. One still open is CUT_OFF."""

    def sample(self, duration_s: float) -> MeterReading:
        """Reads a window timed by the host, whatever the trigger does."""
