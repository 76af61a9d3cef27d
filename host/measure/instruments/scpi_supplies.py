"""Rigol DP832, Keysight E3631xA, Siglent SPD3303, Keithley 2400 and 2450: one table of commands each."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from pydantic import ValidationInfo, field_validator

from ...errors import BenchError
from ...settings import Seconds
from ..protocols import Supply, SupplyReading
from .context import BenchContext, SupplySettings
from .power import check_setting, guard
from .scpi import Scpi, ScpiAddress, open_scpi

SOURCE_METER = "source meter"
"""The name under which a supply that can measure milliamperes well is shared."""

# The trip lies a little above the MCU's maximum, so that the maximum itself can be set.
_TRIP_MARGIN_V = 0.2
_ONE_MAINS_CYCLE = ":SENS:CURR:NPLC 1"  # the shortest integration that rejects hum

Question = Callable[[Scpi, int], bool]


@dataclass(frozen=True)
class Dialect:
    """One model's commands, in which {n} is the channel, {v} volts and {i} amperes."""

    model: str
    identity: str
    """A pattern in the reply to *IDN?."""
    channels: int
    limits: tuple[str, ...]
    limit_query: str
    level: str
    level_query: str
    on: str
    off: str
    is_on: Question
    measure: str
    is_limiting: Question
    select: tuple[str, ...] = ()
    """Sent before each group of commands, since a touch on the panel changes the channel."""
    clear: tuple[str, ...] = ("*CLS",)
    step_v: float = 0.001
    step_a: float = 0.001
    pause_s: float = 0.0
    language_query: str | None = None
    is_source_meter: bool = False
    """`measure` gives the current too, as its second field."""


def _says(query: str, *replies: str) -> Question:
    return lambda scpi, channel: scpi.query(query.format(n=channel)).upper().lstrip("+") in replies


def _has_bit(query: str, bit: Callable[[int], int]) -> Question:
    return lambda scpi, channel: bool(int(scpi.number(query.format(n=channel))) >> bit(channel) & 1)


_KEITHLEY_2400 = Dialect(
    model="Keithley 2400",
    identity=r"MODEL 24[0-4]\d",
    channels=1,
    limits=(
        ":SOUR:FUNC VOLT",
        ":SOUR:VOLT:MODE FIX",
        ":SOUR:VOLT:RANG {v}",
        ":SENS:FUNC:CONC ON",
        ':SENS:FUNC "VOLT","CURR"',
        ":FORM:ELEM VOLT,CURR",
        ":SENS:CURR:PROT {i}",
        # A fixed range, since changing range makes the output dip.
        ":SENS:CURR:RANG {i}",
        _ONE_MAINS_CYCLE,
    ),
    limit_query=":SENS:CURR:PROT?",
    level=":SOUR:VOLT {v}",
    level_query=":SOUR:VOLT?",
    on=":OUTP ON",
    off=":OUTP OFF",
    is_on=_says(":OUTP?", "1", "ON"),
    measure=":READ?",
    is_limiting=_says(":SENS:CURR:PROT:TRIP?", "1"),
    is_source_meter=True,
)

DIALECTS = {
    "rigol-dp832": Dialect(
        model="Rigol DP832",
        identity=r"DP8\d\d",
        channels=3,
        select=(":INST:NSEL {n}",),
        limits=(":SOUR:CURR {i}", ":OUTP:OVP:VAL {v}", ":OUTP:OVP ON"),
        limit_query=":SOUR:CURR?",
        level=":SOUR:VOLT {v}",
        level_query=":SOUR:VOLT?",
        on=":OUTP ON",
        off=":OUTP OFF",
        is_on=_says(":OUTP?", "ON", "1"),
        measure=":MEAS:VOLT?",
        is_limiting=_says(":OUTP:MODE?", "CC", "UR"),
        step_v=0.01,  # 1 mV is an option
    ),
    "keysight-e3631x": Dialect(
        model="Keysight E3631xA",
        identity=r"E3631[123]A",
        channels=3,
        limits=("CURR {i},(@{n})", "VOLT:PROT {v},(@{n})"),
        limit_query="CURR? (@{n})",
        level="VOLT {v},(@{n})",
        level_query="VOLT? (@{n})",
        on="OUTP 1,(@{n})",
        off="OUTP 0,(@{n})",
        is_on=_says("OUTP? (@{n})", "1"),
        measure="MEAS:VOLT? (@{n})",
        is_limiting=_has_bit("STAT:QUES:INST:ISUM{n}:COND?", lambda channel: 0),
    ),
    "siglent-spd3303": Dialect(
        model="Siglent SPD3303",
        identity=r"SPD3303",
        channels=2,
        clear=(),
        limits=("CH{n}:CURR {i}",),
        limit_query="CH{n}:CURR?",
        level="CH{n}:VOLT {v}",
        level_query="CH{n}:VOLT?",
        on="OUTP CH{n},ON",
        off="OUTP CH{n},OFF",
        is_on=_has_bit("SYST:STAT?", lambda channel: channel + 3),
        measure="MEAS:VOLT? CH{n}",
        is_limiting=_has_bit("SYST:STAT?", lambda channel: channel - 1),
        step_v=0.01,  # the X-E's steps
        step_a=0.01,
        pause_s=0.1,
    ),
    "keithley-2400": _KEITHLEY_2400,
    "keithley-2450": replace(
        _KEITHLEY_2400,
        model="Keithley 2450",
        identity=r"MODEL 24[5-7]\d",
        language_query="*LANG?",
        limits=(
            ":SOUR:FUNC VOLT",
            ":SOUR:VOLT:RANG {v}",
            ":SOUR:VOLT:READ:BACK ON",
            ':SENS:FUNC "CURR"',
            ":SENS:CURR:RANG {i}",
            ":SOUR:VOLT:ILIM {i}",
            _ONE_MAINS_CYCLE,
        ),
        limit_query=":SOUR:VOLT:ILIM?",
        measure=':READ? "defbuffer1",SOUR,READ',
        is_limiting=_says(":SOUR:VOLT:ILIM:TRIP?", "1"),
    ),
}


class ScpiOutput:
    def __init__(self, scpi: Scpi, dialect: Dialect, channel: int) -> None:
        self._scpi = scpi
        self._dialect = dialect
        self._channel = channel
        self.step_v = dialect.step_v

    def identify(self) -> None:
        dialect = self._dialect
        identity = self._scpi.query("*IDN?")
        if not re.search(dialect.identity, identity, re.IGNORECASE):
            raise BenchError(
                f"Expected a {dialect.model}, but the supply says that it is {identity[:80]!r}. "
                "Check its port and the driver's name."
            )
        if dialect.language_query and self._scpi.query(dialect.language_query) != "SCPI":
            raise BenchError(f"The {dialect.model} is not set to SCPI. Choose that command set in its menu.")
        if dialect.is_source_meter:
            self._reset()
        self._send(*dialect.clear)

    def _reset(self) -> None:
        """Clears an earlier user's offset, filter, trigger count and remote sensing. Keeps the terminals."""
        at_rear = self._scpi.query(":ROUT:TERM?").upper().startswith("REAR")
        self._send("*RST")
        if at_rear:
            self._send(":ROUT:TERM REAR")

    def set_limits(self, current_limit_a: float, max_supply_v: float) -> None:
        dialect = self._dialect
        self._send(*dialect.select, *dialect.limits, v=max_supply_v + _TRIP_MARGIN_V, i=current_limit_a)
        check_setting("current limit", current_limit_a, self._ask(dialect.limit_query), dialect.step_a, "A")

    def set_level(self, setpoint_v: float) -> None:
        dialect = self._dialect
        self._send(*dialect.select, dialect.level, v=setpoint_v)
        check_setting("voltage", setpoint_v, self._ask(dialect.level_query), dialect.step_v / 2, "V")
        self._scpi.check_errors()

    def switch(self, on: bool) -> None:
        dialect = self._dialect
        self._send(*dialect.select, dialect.on if on else dialect.off)
        # After an interrupted query the output still goes off, but no reply can be believed.
        if self._scpi.in_step and dialect.is_on(self._scpi, self._channel) != on:
            raise BenchError(
                f"The {dialect.model}'s output did not go {'on' if on else 'off'}. "
                "Check its panel for a tripped protection or an interlock."
            )

    def read(self) -> SupplyReading:
        self._send(*self._dialect.select)
        measured_v = self._ask(self._dialect.measure)
        return SupplyReading(measured_v, self._dialect.is_limiting(self._scpi, self._channel))

    def measure_current(self) -> float:
        return self._scpi.number(self._dialect.measure, field=1)

    def _send(self, *commands: str, v: float = 0.0, i: float = 0.0) -> None:
        for command in commands:
            self._scpi.write(command.format(n=self._channel, v=f"{v:.3f}", i=f"{i:g}"))

    def _ask(self, query: str) -> float:
        return self._scpi.number(query.format(n=self._channel))


class ScpiSupplySettings(SupplySettings, ScpiAddress):
    channel: int = 1
    settle: Seconds = 0.5

    @field_validator("channel")
    @classmethod
    def _exists(cls, channel: int, info: ValidationInfo) -> int:
        dialect = DIALECTS[info.data["driver"]]
        if not 1 <= channel <= dialect.channels:
            known = ", ".join(map(str, range(1, dialect.channels + 1)))
            raise ValueError(f"a {dialect.model} has no adjustable channel {channel}. Choose from: {known}.")
        return channel

    @contextmanager
    def open(self, context: BenchContext) -> Iterator[Supply]:
        dialect = DIALECTS[self.driver]
        with open_scpi(self, context.clock, dialect.model, dialect.pause_s) as scpi:
            output = ScpiOutput(scpi, dialect, self.channel)
            output.identify()
            if dialect.is_source_meter:
                context.devices[SOURCE_METER] = output
            try:
                with guard(output, context, self.settle) as supply:
                    yield supply
            finally:
                context.devices.pop(SOURCE_METER, None)
