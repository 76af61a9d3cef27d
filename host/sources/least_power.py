"""Finds the weakest harvester that keeps a rate, and the store that goes with it."""

from dataclasses import replace
from functools import cache

import numpy as np
from scipy.optimize import brentq

from ..options import option
from ..tuning.solver import DesignSpace
from .connection import BEYOND_LIMITS, CannotPower, Connection
from .store import Harvester, Stores, is_enough, rounded_up, standard_capacitor

_WEAKEST_W, _STRONGEST_W = 1e-12, 1e3


def weakest_harvester(space: DesignSpace, wanted: Harvester, connection: Connection) -> Harvester:
    """Fills in the power, and the capacitor if there is none.

    The power is for the part that one can buy. A larger store than the least stays at a higher voltage,
    where a job takes more energy.
    """
    if not space.feasible().any():
        raise CannotPower(BEYOND_LIMITS)
    harvester, least_f = _with_least_power(space, wanted, connection)
    if wanted.capacitance_f or not least_f:
        return harvester
    part_f = standard_capacitor(least_f, wanted.tolerance)
    return _with_least_power(space, replace(wanted, capacitance_f=part_f), connection)[0]


def _with_least_power(
    space: DesignSpace, wanted: Harvester, connection: Connection
) -> tuple[Harvester, float]:
    """Fills in the least power that keeps the rate. Also gives the least capacitance at that power."""
    period_s = space.question.period_s
    assert period_s, "the caller has asked for a rate"

    @cache
    def quickest(log_watts: float) -> tuple[float, float]:
        stores = Stores(space, replace(wanted, harvest=float(np.exp(log_watts))), connection)
        fits = is_enough(wanted.capacitance_f or np.inf, stores.least_f, wanted.tolerance)
        rates_hz = np.nan_to_num(np.where(fits, stores.rate_hz, 0.0))
        best = int(rates_hz.argmax())
        return float(rates_hz[best]), float(stores.least_f[best])

    def surplus(log_watts: float) -> float:
        return float(np.log(max(quickest(log_watts)[0] * period_s, 1e-12)))

    low, high = float(np.log(_WEAKEST_W)), float(np.log(_STRONGEST_W))
    if surplus(high) < 0:
        raise CannotPower(f"No setting that can run from a store is quick enough. Lower {option('voltage')}.")
    log_watts = low if surplus(low) >= 0 else brentq(surplus, low, high, xtol=2e-4)
    power_w = float(rounded_up(np.exp([log_watts]))[0])
    return replace(wanted, harvest=power_w), quickest(float(np.log(power_w)))[1]
