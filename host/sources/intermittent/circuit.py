"""What lies between the store and the chip: the supervisor's voltages, a regulator or none, and leakage."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from ...mcu import IllegalSetting, Mcu, Setting, prices
from ...mcu.allowance import corner_allowance, sleeper_allowance
from ...sim.session import Span
from ...tuning.question import Margins
from ..capacitor import Load, Phases
from ..connection import Connection
from ..supplies import lowest_priced_v

_LINES = 72
"""Of a load, from the empty store to the full one."""


@dataclass(frozen=True)
class StoreWiring:
    connection: Connection
    full_v: float
    """The clamp's voltage, at which the supervisor also starts the chip and wakes it."""
    threshold_v: float
    """At this voltage the supervisor tells the firmware to sleep."""
    floor_v: float | None
    supply_v: float | None
    """A regulator's output. Without one given, the least that each clock allows."""
    leakage_a: float | None
    tolerance: float
    """How far below its marking the capacitor may be."""


def least_supply_v(mcu: Mcu, setting: Setting, margins: Margins) -> float:
    """The data sheet's lowest supply for a setting, at the fast end of its clock in the worst corner."""
    fastest_hz = setting.frequency_hz * (1 + margins.clock_tolerance(mcu))
    least_v = mcu.level(setting.core_level).supply_for(fastest_hz)
    if least_v is None:
        raise IllegalSetting(f"at the end of its tolerance, that clock is too fast for the {mcu.name}")
    return least_v


class TagCircuit:
    """A chip at one setting, wired to the store: its floors, and its loads with the margins."""

    def __init__(self, mcu: Mcu, setting: Setting, wiring: StoreWiring, margins: Margins) -> None:
        self.setting = setting
        self.wiring = wiring
        self._mcu, self._is_typical = mcu, margins.corner == "typical"
        self._corner = margins.corner
        least_v = np.array(
            [least_supply_v(mcu, setting, margins), mcu.level(setting.core_level).min_supply_v]
        )
        floors_v = wiring.connection.floor_v(least_v, np.full(2, setting.supply_v), wiring.floor_v)
        if self.is_direct:
            floors_v[0] = max(floors_v[0], lowest_priced_v(mcu, setting.core_level, setting.frequency_hz))
        self.floor_v, self.sleep_floor_v = map(float, floors_v)
        """Below these the chip counts as browned out, or its current is unknown."""
        self._volts = np.union1d(np.linspace(0, wiring.full_v, _LINES + 1), [wiring.threshold_v, *floors_v])
        self._loads: dict[tuple[object, ...], Load] = {}
        self.off = self._load(lambda pin_v: 0.0)
        self.running = self.running_with(())
        """With every module on that the job uses."""
        self.running_steadily = self.running
        """Without those that it uses only briefly."""

    def running_with(self, states: Iterable[str], mixes: Iterable[dict[str, float]] = ()) -> Load:
        """The load of the chip while it runs with these modules on.

        A chip with a cache runs the dearest of the mixes. On any other, none is dearer than flash's table.
        """
        mcu, clock_hz, level = self._mcu, self.setting.frequency_hz, self.setting.core_level
        modules = sorted(states)

        def code_a(mix: dict[str, float] | None, pin_v: float) -> float:
            if mix is None:
                return mcu.active_current_a(pin_v, clock_hz, level)
            return sum(prices.mix_currents_a(mcu, pin_v, clock_hz, level, mix).values())

        dearest = None
        if any(table.count or table.memory == "uncached" for table in mcu.active):
            dearest = max(mixes, key=lambda mix: code_a(mix, self.setting.supply_v), default=None)

        def current_a(pin_v: float) -> float:
            modules_a = prices.module_currents_a(mcu, pin_v, clock_hz, level, modules)
            return code_a(dearest, pin_v) + sum(modules_a.values())

        factor = self._awake_factor(level)
        return self._load(lambda pin_v: factor * current_a(pin_v))

    @property
    def is_direct(self) -> bool:
        return self.wiring.connection.kind == "direct"

    def pin_v(self, store_v: float) -> float:
        return store_v if self.is_direct else self.setting.supply_v

    def load_in(self, span: Span) -> Load:
        mix = [(name, round(share, 3)) for name, share in prices.counts_per_cycle(span).items()]
        key = span.mode, span.frequency_hz, span.core_level, span.states, *mix
        if key not in self._loads:
            factor = self._factor_in(span)
            self._loads[key] = self._load(lambda pin_v: factor * prices.current_a(self._mcu, pin_v, span))
        return self._loads[key]

    def phases_of(self, spans: list[Span]) -> Phases:
        """Joins neighbouring spans that draw alike."""
        runs = (list(run) for _, run in groupby(spans, lambda span: id(self.load_in(span))))
        return [(self.load_in(run[0]), sum(span.duration_s for span in run)) for run in runs]

    def _awake_factor(self, core_level: int | None) -> float:
        return 1.0 if self._is_typical else corner_allowance(self._mcu, core_level, self._corner).factor

    def _factor_in(self, span: Span) -> float:
        if self._is_typical or span.mode == "active":
            return self._awake_factor(prices.level_of(self._mcu, span))
        return sleeper_allowance(self._mcu, self.setting.supply_v, span).factor

    def _load(self, current_a: Callable[[float], float]) -> Load:
        volts, wiring = self._volts, self.wiring
        chip_a = np.array([current_a(self.pin_v(store_v)) for store_v in volts.tolist()])
        power_w = wiring.connection.source_power_w(volts, self.setting.supply_v, chip_a)
        return Load(volts, power_w + (wiring.leakage_a or 0.0) * volts)
