"""What a sleep mode keeps running, and whether the chip starts afresh after it."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, model_validator

from ..settings import Settings

ModeName = Annotated[str, AfterValidator(lambda name: name.strip().lower())]


class SleepMode(Settings):
    name: ModeName
    keeps: tuple[Literal["ram", "timer"], ...]
    """A timer counts only if it can wake the chip without a reset."""
    restarts: bool = False
    assumes: tuple[str, ...] = ()
    """The states that pick its current where none were simulated, such as the timer that ends it."""

    @model_validator(mode="after")
    def _restarts_without_ram(self) -> Self:
        if "ram" not in self.keeps and not self.restarts:
            raise ValueError(f"'{self.name}' does not keep RAM, so give it restarts = true.")
        return self

    @property
    def resumes_on_time(self) -> bool:
        """The chip can wake itself, and go on where it stopped."""
        return "timer" in self.keeps and not self.restarts


def _family(timed: str, untimed: str, restarting: str) -> tuple[SleepMode, ...]:
    return (
        *(SleepMode.model_construct(name=name, keeps=("ram", "timer")) for name in timed.split()),
        *(SleepMode.model_construct(name=name, keeps=("ram",)) for name in untimed.split()),
        *(SleepMode.model_construct(name=name, keeps=(), restarts=True) for name in restarting.split()),
    )


_MSP430 = _family("lpm0 lpm1 lpm2 lpm3", "lpm4", "lpm3.5 lpm4.5")
# Both standby modes keep the main oscillator running, which power-save stops.
_AVR = _family("idle adc-noise-reduction standby-extended", "standby", "") + _family(
    "power-save", "power-down", ""
)
_SWITCHED_OFF = _family("", "", "off system-off shutdown hibernate deep-power-down")
# "standby" keeps RAM on an AVR and loses it on an STM32, so that name alone says nothing.
_BY_NAME = {mode.name: mode for mode in (*_MSP430, *_AVR, *_SWITCHED_OFF) if mode.name != "standby"}


def usual_mode(name: str) -> SleepMode | None:
    """What the makers mean by this name, for a file that does not say."""
    return _BY_NAME.get(name)


def lighter_modes(name: str) -> list[str]:
    """The modes of the same family that stop less than this one, from the deepest up."""
    for family in (_MSP430, _AVR):
        names = [mode.name for mode in family]
        if name in names:
            return names[: names.index(name)][::-1]
    return []
