"""The energy of a job, from slices of it that the netlist runs gate by gate."""

import math
import random
from dataclasses import dataclass
from functools import cache

import numpy as np

from ..errors import JouletuneError
from .gates import GateModel
from .recording import Recorder, Slice

SLICES = 8000
"""Of a long job, between this many and twice as many are recorded."""
ALLOWED_ERROR = 0.01
_FEWEST_SLICES = 1000
SLICE_CYCLES = 12
PEAK_S = 100e-6
"""The highest power is a mean over this long, since the chip's own capacitor bridges what is shorter."""
_FEWEST_SLICES_IN_A_PEAK = 64


@dataclass(frozen=True)
class JobEnergy:
    by_part_j: dict[str, float]
    """Leakage included."""
    sampling_error_j: float
    """One standard error. It is zero if the whole job was simulated."""
    peak_power_w: float
    cycles: int
    simulated_cycles: int
    awake_power_w: float
    """The mean while the CPU does not sleep."""

    @property
    def energy_j(self) -> float:
        return sum(self.by_part_j.values())


def job_energy(
    gates: GateModel,
    recorder: Recorder,
    duration_s: float,
    clock_hz: float,
    allowed_error: float = ALLOWED_ERROR,
) -> JobEnergy:
    """Estimates the energy of all that the recorder has run since it began.

    It takes one slice of every four, then of every two, then all, until the standard error's share is under
    `allowed_error`. The netlist must end each slice as the RTL did.
    """
    recorder.end()
    assert recorder.begun_at is not None
    cycles, rng = recorder.cycles - recorder.begun_at, random.Random(0)
    gates.take_energy_j()
    energy_of = cache(lambda index: _repeat(gates, recorder, recorder.slices[index]))
    indexes = range(len(recorder.slices))
    for stride in (4, 2, 1) if len(indexes) >= 4 * _FEWEST_SLICES else (1,):
        chosen = [rng.choice(indexes[first : first + stride]) for first in indexes[::stride]]
        slices, energies_j = (
            [recorder.slices[index] for index in chosen],
            np.array(list(map(energy_of, chosen))),
        )
        energy = _scale_up(gates, slices, energies_j, cycles, duration_s, clock_hz)
        if energy.sampling_error_j < allowed_error * energy.energy_j:
            break
    return energy


def _scale_up(
    gates: GateModel,
    slices: list[Slice],
    energies_j: np.ndarray,
    cycles: int,
    duration_s: float,
    clock_hz: float,
) -> JobEnergy:
    """Scales slices up to the whole job. `energies_j` has a row for each, and a column for each part."""
    simulated = sum(each.cycles for each in slices)
    # Neighbouring strata are alike but for chance, so their differences give the variance within one.
    steps_j = np.diff(energies_j.sum(axis=1))
    variance = float(steps_j @ steps_j) / 2 * (1 - simulated / cycles)
    leakages_j = {part: power_w * duration_s for part, power_w in gates.netlist.leakages_w().items()}
    switching_j = dict(zip(gates.parts, energies_j.sum(axis=0) * cycles / simulated, strict=True))
    span = max(round(PEAK_S * clock_hz * len(slices) / cycles), _FEWEST_SLICES_IN_A_PEAK)
    peak_j = np.convolve(energies_j.sum(axis=1), np.ones(span)).max() / min(
        span * slices[0].cycles, simulated
    )
    awake = [index for index, each in enumerate(slices) if not each.is_asleep] or list(range(len(slices)))
    awake_cycle_j = float(energies_j[awake].sum()) / sum(slices[index].cycles for index in awake)
    leakage_w = sum(leakages_j.values()) / duration_s
    return JobEnergy(
        {part: float(switching_j[part]) + leakages_j[part] for part in gates.netlist.areas_ge()},
        math.sqrt(variance) * cycles / simulated,
        float(peak_j) * clock_hz + leakage_w,
        cycles,
        simulated,
        awake_cycle_j * clock_hz + leakage_w,
    )


def _repeat(gates: GateModel, recorder: Recorder, piece: Slice) -> np.ndarray:
    nets = recorder.nets
    input_nets, input_levels = gates.levels(piece.inputs)
    gates.circuit.force(nets + input_nets, piece.state.tobytes() + input_levels)
    for index, content in enumerate(piece.rams):
        gates.circuit.load_ram(index, content)
    done = 0
    for edges, port, value in piece.changes:
        gates.run(edges - done)
        gates[port], done = value, edges
    gates.run(piece.cycles - done)
    assert piece.end_state is not None
    if (levels := gates.circuit.get(nets)) != piece.end_state.tobytes():
        differing = np.flatnonzero(np.frombuffer(levels, np.uint8) != piece.end_state)
        names = ", ".join(dict.fromkeys(recorder.registers[index] for index in differing))
        raise JouletuneError(
            f"The netlist and the RTL part ways after cycle {piece.first_cycle:,}, in {names:.200}. Give "
            "each register a name, with no $ in it. Then look for a clock that logic makes, or a read "
            "beyond the end of a memory."
        )
    return gates.take_energy_j()
