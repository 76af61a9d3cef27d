"""Adds up what an image does outside its windows."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from ..mcu.board_file import BoardLoad
from ..mcu.rest import Rest, RestState
from .session import Span

_Key = tuple[str, float, int, tuple[str, ...]]


@dataclass
class _Total:
    duration_s: float = 0.0
    cycles: int = 0
    counts: Counter[str] = field(default_factory=Counter)

    def add(self, other: "Span | _Total") -> None:
        self.duration_s += other.duration_s
        if other.cycles:
            self.cycles += other.cycles
            self.counts.update(other.counts)


def _key(span: Span) -> _Key:
    # A loop that locks to a crystal passes through countless clocks.
    return span.mode, float(f"{span.frequency_hz:.3g}"), span.core_level, span.states


def _as_states(totals: dict[_Key, _Total]) -> tuple[RestState, ...]:
    return tuple(
        RestState(mode=mode, frequency_hz=clock_hz, core_level=level, states=on, **vars(total))
        for (mode, clock_hz, level, on), total in totals.items()
    )


def totals_by_condition(spans: Iterable[Span]) -> tuple[RestState, ...]:
    """Adds up all the spans, inside windows and out."""
    totals: dict[_Key, _Total] = {}
    for span in (span for span in spans if span.duration_s):
        totals.setdefault(_key(span), _Total()).add(span)
    return _as_states(totals)


class RestCollector:
    """Adds up the time between windows and after the last. Start-up, before the first, is left out."""

    def __init__(self, loads: Iterable[BoardLoad]) -> None:
        self._loads = list(loads)
        self._states: set[str] = set()
        self._has_begun = False
        self._between: dict[_Key, _Total] = {}
        self._since_last: dict[_Key, _Total] = {}

    def add(self, spans: Iterable[Span]) -> None:
        for span in spans:
            self._states.update(span.states)
            if span.trigger:
                self._has_begun = True
                for key, total in self._since_last.items():
                    self._between.setdefault(key, _Total()).add(total)
                self._since_last.clear()
            elif self._has_begun and span.duration_s:
                self._since_last.setdefault(_key(span), _Total()).add(span)

    def forget_since_last(self) -> None:
        self._since_last.clear()

    def between_windows(self) -> Rest | None:
        return self._rest(self._between)

    def after_last_window(self) -> Rest | None:
        return self._rest(self._since_last)

    def _rest(self, totals: dict[_Key, _Total]) -> Rest | None:
        states = _as_states(totals)
        loads = tuple(load.name for load in self._loads if load.pin is None or load.state in self._states)
        return Rest(states=states, loads=loads) if states else None
