"""`run` and `profile` for a tag: the simulator counts its cycles, and its netlist gives their price."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from itertools import groupby
from pathlib import Path

from ..errors import InputError
from ..files import drafted
from ..mcu import Mcu, Setting
from ..protocol.runner import input_seed
from ..sim.execution import Execution
from ..sim.profiling.recording import Recording
from ..sim.session import Span, address_of
from ..sim.windows import SimulatedWindow
from ..toolchain import Image, Variant
from .library import default_library
from .reader import Reader
from .tag_energy import SynthesisedTag
from .tag_simulator import SimulatedTag
from .tags import SELECT_ONLY, converse, cpu_divisor

_WINDOW = "tag_answer"
_SWEEPS_SEED = input_seed(1, 0)
_ONE_PRICE = (
    "Each cycle is charged the mean energy of the netlist while its CPU is awake. Waits for the reader are "
    "left out. A sweep gives the whole exchange, and the energy by part."
)
_PROGRESS = logging.getLogger("jouletune.progress")


def _cycle_energy_j(variant: Variant, image: Image, operation: str, setting: Setting) -> float:
    _PROGRESS.info(f"Pricing {variant.name} on its netlist. The first time takes a minute or two.")
    tag = SynthesisedTag(variant, image, default_library())
    cost = tag.cost(operation, cpu_divisor(setting.frequency_hz), _SWEEPS_SEED)
    return cost.energy.awake_power_w / setting.frequency_hz


def record_tag(
    variant: Variant, image: Image, mcu: Mcu, setting: Setting, operation: str, repeats: int, seed: int
) -> Recording:
    """Records the tag's answer to one command for each repeat, on the inputs of a sweep with this seed."""
    if operation == SELECT_ONLY:
        raise InputError(f"A profile is of {_WINDOW}, which '{operation}' never calls. Use `jouletune run`.")
    tag = SimulatedTag(variant, image, address_of(_WINDOW, image, variant.name), setting.frequency_hz)
    tag.chip.start_profile([(function.address, function.size) for function in image.functions])
    for repeat in range(repeats):
        tag.reset()
        converse(Reader(tag), variant, operation, input_seed(seed, repeat))
    recording = Recording(mcu, image, setting.supply_v, tag.chip.take_profile(), windows=repeats)
    cycles = sum(entry.cycles for entry in recording.entries)
    recording.duration_s = cycles / setting.frequency_hz
    recording.energies_j["flash_cycles"] = cycles * _cycle_energy_j(variant, image, operation, setting)
    recording.clocks[setting.frequency_hz, None] = None
    recording.warnings = [_ONE_PRICE, *mcu.caveats]
    return recording


def execute_tag(
    variant: Variant, image: Image, mcu: Mcu, setting: Setting, function: str | None, trace: Path | None
) -> Execution:
    """A reader asks for each operation once, in a fresh field. The windows are the calls of `function`."""
    name = function or (_WINDOW if variant.operations.keys() != {SELECT_ONLY} else None)
    window = address_of(name, image, image.path.name) if name else None
    tag = SimulatedTag(variant, image, window, setting.frequency_hz)
    chip, jobs, warnings = tag.chip, {}, [_ONE_PRICE, *mcu.caveats]
    with ExitStack() as tracing:
        if trace:
            chip.start_trace(tracing.enter_context(drafted(trace)))
        try:
            for operation in variant.operations:
                tag.reset()
                converse(Reader(tag), variant, operation, _SWEEPS_SEED)
                jobs[operation] = [span for span in chip.take_spans() if span.cycles]
        finally:
            if trace and not chip.stop_trace():
                warnings.append("The trace reached its limit of lines.")
            tracing.close()  # what led up to a fault is what the user most wants to see
    windows: list[SimulatedWindow] = []
    energy_j = 0.0
    for operation, spans in jobs.items():
        price_j = _cycle_energy_j(variant, image, operation, setting)
        energy_j += price_j * sum(span.cycles for span in spans)
        for start_s, cycles in _windows(spans):
            duration_s = cycles / setting.frequency_hz
            windows.append(
                SimulatedWindow(start_s, duration_s, cycles, cycles * price_j, setting.frequency_hz, None)
            )
    return Execution(
        mcu=mcu.name,
        supply_v=setting.supply_v,
        source="simulated",
        ending="halted",
        instructions=chip.instructions,
        cycles=chip.cycles,
        duration_s=chip.cycles / setting.frequency_hz,
        energy_j=energy_j,
        windows=windows,
        peripherals=[],
        loads=[],
        uart="",
        warnings=warnings,
    )


def _windows(spans: Sequence[Span]) -> Iterator[tuple[float, int]]:
    """Each one's start and cycles."""
    for is_window, group in groupby(spans, key=lambda span: span.trigger):
        if is_window:
            within = list(group)
            yield within[0].start_s, sum(span.cycles for span in within)
