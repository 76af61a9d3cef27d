"""Simulates the life of each point of a sweep with `lifetime = true`."""

from dataclasses import replace

from ..measure.config import Config
from ..measure.lifetimes import LifetimeSimulation
from ..measure.producer import PointResult
from ..measure.programs import Program
from ..sources.lifetime.simulated import USUAL_SPAN_S, drain_of_image
from ..sources.lifetime.stored import figures_of, output_of


def _simulate(program: Program, supply_v: float, config: Config) -> PointResult:
    drain = drain_of_image(
        program.mcu,
        program.image,
        supply_v,
        source_hz=program.source_hz,
        # A build's clock is offered as the crystal too, in case it needs one. The sweep checks the clock.
        may_ignore_source=True,
        duration_s=config.sweep.duration,
        board=config.bench.board,
    )
    drain, warnings = replace(drain, name=program.name), list(drain.warnings)
    if drain.unpriced:
        warnings.append(f"The mean current leaves out {', '.join(drain.unpriced)}, for want of a price.")
    return PointResult(figures_of(drain), output_of(drain), warnings=warnings)


SIMULATION = LifetimeSimulation(_simulate, USUAL_SPAN_S)
