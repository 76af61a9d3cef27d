"""The simulated chip as the rest of the bench meets it: a load, a trigger line and a UART."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby
from operator import attrgetter

from ...mcu import prices
from ...sim.session import Session, Span
from .probe import Piece

_trigger_of = attrgetter("trigger")
_duration_of = attrgetter("duration_s")


@dataclass(frozen=True)
class Interval:
    """A time at one trigger level. Its pieces are worked out only if somebody reads them."""

    trigger: bool
    duration_s: float
    pieces: Iterable[Piece]


class VirtualBoard:
    def __init__(self, session: Session, shunt_ohm: float) -> None:
        self._session = session
        self._chip = session.chip
        self._mcu = session.mcu
        self._active_current_a = lru_cache(maxsize=64)(session.mcu.active_current_a)
        self._shunt_ohm = shunt_ohm
        self._supply_v = 0.0
        self._last: Span | None = None
        self._hung: Interval | None = None

    @property
    def is_hung(self) -> bool:
        return self._hung is not None

    def power(self, supply_v: float) -> None:
        self._supply_v = supply_v
        if not supply_v:
            self._hung = self._last = None
        self._update_pin()

    def receive(self, data: bytes) -> None:
        if not self._hung:
            self._chip.uart_write(data)

    def take_output(self) -> bytes:
        return self._chip.take_uart()

    def take_warnings(self) -> list[str]:
        return self._session.warnings(windows_only=True)

    def take_overclock(self) -> str | None:
        return self._chip.take_overclock()

    def take_stack_bytes(self) -> int | None:
        return self._chip.take_stack_bytes()

    def run(self, seconds: float, until_byte: int | None = None) -> list[Interval]:
        if self._hung:
            return [held(self._hung, seconds)]
        spans = self._session.run(seconds, until_byte=until_byte)
        if refusal := self._session.gaps.refusal(then=", into a new folder"):
            raise refusal
        self._session.gaps.check_windows()
        intervals = [self._interval(trigger, list(group)) for trigger, group in groupby(spans, _trigger_of)]
        if spans:
            self._last = spans[-1]
            self._update_pin()
        return intervals

    def reset(self) -> None:
        self._chip.take_uart()
        self._chip.reset()
        self._hung = None

    def sag(self) -> None:
        """Takes the pin far below the supervisor's threshold, and back."""
        self._chip.take_uart()
        self._chip.set_supply(0.9 * min(level.brown_out or level.min_supply_v for level in self._mcu.levels))
        self._last = None
        self._update_pin()

    def hang(self, doing: Interval) -> None:
        """Goes on drawing that current, deaf, until the power is cut or the reset pin pulled."""
        self._chip.take_uart()
        self._hung = doing

    def _interval(self, trigger: bool, spans: list[Span]) -> Interval:
        supply_v = self._supply_v
        pieces = (Piece(span.duration_s, self._current_a(supply_v, span)) for span in spans)
        return Interval(trigger, sum(map(_duration_of, spans)), list(pieces) if trigger else pieces)

    def _current_a(self, supply_v: float, span: Span) -> float:
        current_a = prices.current_a(self._mcu, supply_v, span)
        if not self._mcu.regulated:  # current follows the pin's voltage, which follows the current
            for _ in range(3):
                current_a = prices.current_a(self._mcu, supply_v - self._shunt_ohm * current_a, span)
        return current_a

    def _update_pin(self) -> None:
        """Gives the chip the voltage that it would have if it woke now: its supervisor would see that."""
        drop_v = 0.0
        if self._last and self._last.mode not in ("off", "reset"):
            level = prices.level_of(self._mcu, self._last)
            drop_v = self._shunt_ohm * self._active_current_a(self._supply_v, self._last.frequency_hz, level)
        self._chip.set_supply(max(self._supply_v - drop_v, 0.0))


def held(interval: Interval, duration_s: float) -> Interval:
    """Continues the interval's last current and its trigger level for another length of time."""
    *_, last = interval.pieces
    return Interval(interval.trigger, duration_s, [Piece(duration_s, last.current_a)])
