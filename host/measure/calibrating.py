"""Takes a calibration on a bench, and stores and finds it."""

import json
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path

from ..errors import InputError
from ..files import write_outputs
from ..settings import MAX_FILE_BYTES, validate
from ..units import format_quantity
from .bench import Bench
from .config import BenchSettings
from .metrology.calibration import FORMAT_VERSION, MIN_POINTS, Calibration, KnownCurrent
from .provenance import meter_settings
from .targets.capture import DISCHARGE_S, sample_unpowered, trusted

_SAMPLE_S = 1.0
# Of full scale: close together at the bottom, where a microcontroller's slow clocks are.
_DEFAULT_LOADS = (0.02, 0.06, 0.12, 0.2, 0.3, 0.4, 0.52, 0.64, 0.76, 0.88)
_HIGHEST_DEFAULT_LOAD_A = 0.02


def take_calibration(
    bench: Bench, settings: BenchSettings, supply_v: float, currents_a: Sequence[float], accuracy: float
) -> Calibration:
    """Reads the meter at known currents. `accuracy` is the ammeter's, as a share, at k = 2."""
    full_scale_a = min(bench.meter.traits.full_scale_a, settings.current_limit)
    span_a = min(full_scale_a, _HIGHEST_DEFAULT_LOAD_A)
    currents_a = sorted(set(currents_a)) or [share * span_a for share in _DEFAULT_LOADS]
    if len(currents_a) < MIN_POINTS or currents_a[0] <= 0 or currents_a[-1] >= full_scale_a:
        raise InputError(
            f"Give at least {MIN_POINTS} different currents below {format_quantity(full_scale_a, 'A')}."
        )
    zero_a, points = 0.0, []
    for wanted_a in currents_a:
        bench.supply.set_voltage(supply_v)
        true_a = bench.connect_load(wanted_a, accuracy)
        bench.clock.sleep(DISCHARGE_S)
        bench.label(f"calibration at {wanted_a}")
        reading_a = trusted(bench.meter.sample(_SAMPLE_S)).mean_a
        # The zero is read beside each load: changing one takes a while, and the zero drifts.
        if bench.meter.traits.needs_zeroing:
            zero = sample_unpowered(bench, f"calibration zero after {wanted_a}", _SAMPLE_S)
            zero_a = zero.mean_a if zero else 0.0
        points.append(KnownCurrent(true_a=true_a, reading_a=reading_a - zero_a))
    return Calibration(
        created=datetime.now(UTC).replace(microsecond=0),
        source=settings.traits.source,
        holds_for=meter_settings(settings),
        zero_a=zero_a,
        reference_uncertainty=accuracy / 2,
        points=tuple(points),
    )


def save_calibration(calibration: Calibration, path: Path) -> None:
    write_outputs({path: calibration.model_dump_json(indent=2) + "\n"})


def load_calibration(settings: BenchSettings) -> Calibration | None:
    """Reads the calibration that the config names. It must be sound, fresh and made for this bench."""
    path = settings.calibration
    if path is None:
        return None
    remedy = f"Make it with `jouletune calibrate CONFIG --out {path.name}`."
    try:
        with path.open("rb") as file:
            content = json.loads(file.read(MAX_FILE_BYTES))
        version = int(content["format_version"])
    except OSError as error:
        raise InputError(f"bench.calibration: cannot read {path}: {error.strerror}. {remedy}") from None
    except (ValueError, TypeError, KeyError, RecursionError, OverflowError):
        raise InputError(f"bench.calibration: {path} is not a calibration. {remedy}") from None
    if version > FORMAT_VERSION:
        raise InputError(f"bench.calibration: {path} comes from a later jouletune. Upgrade this one.")
    calibration = validate(Calibration, content, str(path))
    calibration.check_applies(meter_settings(settings), settings.calibration_max_age)
    calibration.check_sound()
    return calibration
