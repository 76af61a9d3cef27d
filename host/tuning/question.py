"""What is asked of the solver: the job, its limits, the rest of its duty cycle, and the margins."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Annotated, Unpack

from ..errors import InputError
from ..mcu import Mcu
from ..options import Quantity, option, positive_quantity
from ..sizes import SIZES, SizeLimits

DEFAULT_CONFIDENCE = 0.95
DEFAULT_COVERAGE = 0.99
CORNERS = ("typical", "maximum", "worst")
# Limit -> its unit. Security has none.
LIMIT_UNITS = {
    "energy": "J",
    "deadline": "s",
    "power": "W",
    "throughput": "/s",
    "period": "s",
    "supply": "V",
    "security": None,
    **{name: size.unit for name, size in SIZES.items()},
}
TIME_LIMITS = ("deadline", "throughput", "period")


class JobOptions(SizeLimits, total=False):
    """All but `power`, which `harvest` takes for the source's."""

    operation: str | Sequence[str] | None
    variant: str | Sequence[str] | None
    curve: str | None
    chip: str | Sequence[str] | None
    task: str | None
    energy: Quantity | None
    deadline: Quantity | None
    throughput: Quantity | None
    period: Quantity | None
    supply: Quantity | None
    security: int | None
    sleep: Quantity | None
    extra_energy: Quantity | None
    boot: bool | None
    confidence: Quantity | None
    coverage: Quantity | None
    corner: str | None
    margins: Annotated[bool, True]


class QuestionOptions(JobOptions, total=False):
    power: Quantity | None


@dataclass(frozen=True)
class Margins:
    enabled: bool = True
    """Limits hold for `coverage` of all inputs, and for the current's upper bound at `confidence`."""
    confidence: float = DEFAULT_CONFIDENCE
    corner: str = "maximum"
    """At "maximum", currents from the chip's file are raised. At "worst" all are, and the clock is off."""
    coverage: float = DEFAULT_COVERAGE

    def clock_tolerance(self, mcu: Mcu | None) -> float:
        """Gives the share by which the clock is taken to be off."""
        return mcu.clock.tolerance if mcu and self.corner == "worst" else 0.0


@dataclass(frozen=True)
class Question:
    operation: str | None = None
    variants: tuple[str, ...] = ()
    curve: str | None = None
    limits: dict[str, float] = field(default_factory=dict)
    """In SI units, by the names in LIMIT_UNITS."""
    sleep: str | float | None = None
    """A mode in the MCU's file, or a current. None is the chip's default mode."""
    extra_energy_j: float = 0.0
    boot: bool | None = None
    """None counts it after a mode that restarts, and with a period if every variant has it measured."""
    margins: Margins = Margins()
    chips: tuple[str, ...] = ()
    task: str | None = None
    sleeps: bool = False
    """The chip sleeps between jobs even without a period, as it does while a store charges."""

    @property
    def counts_sleep(self) -> bool:
        return self.sleeps or self.period_s is not None

    @property
    def period_s(self) -> float | None:
        """The time over which sleep is counted and power is averaged."""
        if "throughput" in self.limits:
            return 1 / self.limits["throughput"]
        return self.limits.get("period")

    @property
    def objective(self) -> str:
        """What the best point has least of: "energy" or "latency"."""
        hurried = any(name in self.limits for name in TIME_LIMITS)
        return "latency" if not hurried and self.limits.keys() & {"energy", "power"} else "energy"


def make_question(**options: Unpack[QuestionOptions]) -> Question:
    """Checks the keywords of `solve`, and converts them to SI units."""
    if unknown := options.keys() - QuestionOptions.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    limits = {
        name: positive_quantity(name, value, LIMIT_UNITS[name])
        for name, value in options.items()
        if name in LIMIT_UNITS and value is not None
    }
    if "period" in limits and "throughput" in limits:
        raise InputError(
            f"{option('period')} and {option('throughput')} both set the job's rate. Give one of them."
        )
    extra = options.get("extra_energy")
    return Question(
        _sum_of(options.get("operation")),
        _names(options.get("variant")),
        options.get("curve"),
        limits,
        _sleep(options.get("sleep")),
        0.0 if extra is None else positive_quantity("extra_energy", extra, "J", zero_allowed=True),
        options.get("boot"),
        _margins(options),
        _names(options.get("chip")),
        options.get("task"),
    )


def _sum_of(operations: str | Sequence[str] | None) -> str | None:
    """Writes a list of operations as the sum that does them all."""
    if operations is None or isinstance(operations, str):
        return operations
    return "+".join(map(str, operations)) or None


def _names(given: str | Sequence[str] | None) -> tuple[str, ...]:
    return (given,) if given and isinstance(given, str) else tuple(given or ())


def _sleep(given: Quantity | None) -> str | float | None:
    if given is None:
        return None
    if isinstance(given, str) and given.strip()[:1].isalpha():
        return given.strip().lower()
    return positive_quantity("sleep", given, "A", zero_allowed=True)


def _margins(options: QuestionOptions) -> Margins:
    enabled = options.get("margins", True)
    corner = options.get("corner") or ("maximum" if enabled else "typical")
    if corner not in CORNERS:
        raise InputError(f"{option('corner')} is 'typical', 'maximum' or 'worst', not {corner!r}.")
    confidence = _probability("confidence", options.get("confidence"), DEFAULT_CONFIDENCE)
    coverage = _probability("coverage", options.get("coverage"), DEFAULT_COVERAGE)
    return Margins(enabled, confidence, corner, coverage)


def _probability(name: str, given: Quantity | None, default: float) -> float:
    share = default if given is None else positive_quantity(name, given, "")
    if not 0.5 <= share < 1:
        raise InputError(
            f"{option(name)} must be at least 50% and below 100%, not {given}. Write it like '{default:.0%}'."
        )
    return share
