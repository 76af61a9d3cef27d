"""Synthesised tags as a row producer. No bench is opened: the energy is that of the netlist."""

from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from ..columns import BOOT, Status
from ..errors import InputError
from ..mcu.description import TAG_MCU
from ..protocol.runner import input_seed
from ..silicon.accelerators import accelerator_scripts, scripts_digest
from ..silicon.air import LinkError
from ..silicon.library import default_library
from ..silicon.tag_energy import SynthesisedTag, design_digest
from ..silicon.tags import cpu_divisor
from ..toolchain import WrongResult
from .config import BenchSettings
from .plan import Plan, Point, Skipped
from .producer import PointResult, Preview, StoreResult, label_columns
from .programs import Program
from .provenance import describe
from .workers import run_tasks

_SOURCE = "simulated"


def _check_plan(plan: Plan) -> None:
    """Refuses a plan with other chips beside its tags, or with anything that a tag cannot do."""
    others = [name for name, program in plan.programs.items() if program.mcu.name != TAG_MCU]
    if others:
        raise InputError(
            f"sweep.variants: {others[0]} needs a bench, and a tag is synthesised. Sweep them into two runs, "
            "which `solve` takes together."
        )
    if plan.config.bench != BenchSettings():
        raise InputError("bench: a tag is synthesised, and meets no bench. Remove this table.")
    if plan.config.sweep.calls != 1:
        raise InputError("sweep.calls: a tag's job is one exchange with a reader. Remove this key.")
    if any(BOOT in program.operations for program in plan.programs.values()):
        raise InputError(f"sweep.operations: a tag has no '{BOOT}'. Remove it.")


@dataclass(frozen=True)
class _TagBatch:
    """The points of one tag. It can be sent to another process."""

    program: Program
    points: list[Point]
    seed: int

    def simulate(self) -> Iterator[PointResult]:
        assert self.program.variant, "a finished image is refused, since the simulator has no such chip"
        tag = SynthesisedTag(self.program.variant, self.program.image, default_library())
        for point in self.points:
            result = self._result(tag, point)
            labels = label_columns(self.program, point, _SOURCE) | {"area_ge": tag.area.area_ge}
            yield replace(result, row=labels | result.row)

    def _result(self, tag: SynthesisedTag, point: Point) -> PointResult:
        setting = point.setting
        if setting.frequency_hz > tag.area.max_frequency_hz:
            problem = "The netlist is too slow for this clock. `jouletune gateware area` gives its highest."
            return PointResult({"status": Status.CLOCK_FAULT.value}, problem=problem)
        seed = input_seed(self.seed, point.repeat)
        try:
            cost = tag.cost(point.operation, cpu_divisor(setting.frequency_hz), seed)
        except LinkError as error:
            return PointResult({"status": Status.NO_ANSWER.value}, problem=str(error))
        except WrongResult as error:
            return PointResult({"status": Status.WRONG_RESULT.value}, problem=str(error))
        figures = {
            "status": Status.OK.value,
            "duration_s": cost.duration_s,
            "cycles": round(cost.duration_s * setting.frequency_hz),
            "energy_j": cost.energy.energy_j,
            "energy_u_j": cost.energy.sampling_error_j,
            "energy_u_random_j": cost.energy.sampling_error_j,
            "energy_u_systematic_j": 0.0,
            "pin_v": setting.supply_v,
            "peak_current_a": cost.energy.peak_power_w / setting.supply_v,
        }
        output = {
            **point.columns(),
            **cost.record,
            "energy_by_part_j": cost.energy.by_part_j,
            "area_by_part_ge": tag.area.parts,
            "area_without_core_ge": tag.area.area_without_core_ge,
            "simulated_share": cost.energy.simulated_cycles / cost.energy.cycles,
        }
        return PointResult(figures, output, warnings=self.program.mcu.caveats)


class TagProducer:
    """A `RowProducer`. Each tag is a task for the `executor`, or else for this machine's cores."""

    def __init__(self, plan: Plan, executor: Executor | None = None) -> None:
        _check_plan(plan)
        self.points: Sequence[Point] = plan.points
        self.skipped: Sequence[Skipped] = plan.skipped
        self._plan, self._executor = plan, executor

    def describe(self) -> dict[str, Any]:
        described = describe(self._plan, None)
        described["identity"]["the tag's gateware and cells"] = design_digest(default_library())
        for name, program in self._plan.programs.items():
            if program.variant and accelerator_scripts(program.variant):
                described["identity"][f"the accelerators of {name}"] = scripts_digest(program.variant)
        return described | {"instruments": {"meter": f"gates in {default_library().name}"}}

    def preview(self) -> Preview:
        points = pd.DataFrame([point.columns() for point in self.points]).assign(bench_time_s=0.0)
        return Preview(points, self._plan.skipped, 0.0, _SOURCE)

    def produce(self, points: Sequence[Point], store: StoreResult) -> None:
        # The largest first, so that no core is left alone with one at the end.
        programs = sorted(self._plan.programs.values(), key=lambda program: -program.image.flash_bytes)
        tasks = [
            _TagBatch(program, own, self._plan.config.sweep.seed).simulate
            for program in programs
            if (own := [point for point in points if point.variant == program.name])
        ]
        run_tasks(tasks, store, self._executor, most_helpers=len(tasks))
