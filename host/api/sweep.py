"""`jouletune.sweep`: measure a config's points into a run folder."""

from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal, TypedDict, Unpack, overload

import pandas as pd

from ..errors import FailedResults, InputError
from ..files import as_path
from ..mcu.board_file import load_board
from ..mcu.description import TAG_MCU
from ..measure.batches import BenchProducer
from ..measure.cluster import chosen_executor
from ..measure.config import Config, ConfigSource, load_config
from ..measure.drift import References
from ..measure.inputs import fresh_inputs
from ..measure.lifetimes import LifetimeProducer, without_lifetimes
from ..measure.plan import Plan, make_plan
from ..measure.producer import DriftReading, PointResult, Preview, RowProducer
from ..measure.repeating import changes_since, config_of_run, config_to_repeat
from ..measure.sweeping import Progress, Sweep, SweepResult
from ..measure.virtual.disk import choose_append
from ..options import Quantity, lists_keywords, option, positive_quantity
from ..readers.dataset import as_tuple, run_folders
from ..reporting.bench import failures_in_words
from ..runs import RunWriter, is_run, read_manifest
from ..runs.drift import read_references
from ..runs.plans import is_swept
from ..runs.writing import as_table, check_usable


class SweepOptions(TypedDict, total=False):
    mcu: str | Path | None
    supply: Quantity | Sequence[Quantity] | None
    frequency: Quantity | Sequence[Quantity] | None
    workload: str | Path | None
    trigger: str | None
    function: str | None
    board: str | Path | None
    retry_flagged: Annotated[bool, False]
    adaptive: Annotated[bool, False]
    energy: Quantity | None
    deadline: Quantity | None
    power: Quantity | None
    executor: Executor | None
    scheduler: str | None
    progress: Progress | None


@overload
def sweep(
    config: ConfigSource,
    out: str | Path | None = None,
    *,
    dry_run: Literal[True],
    **options: Unpack[SweepOptions],
) -> Preview: ...
@overload
def sweep(config: ConfigSource, out: str | Path, **options: Unpack[SweepOptions]) -> SweepResult: ...
@lists_keywords
def sweep(
    config: ConfigSource,
    out: str | Path | None = None,
    *,
    dry_run: bool = False,
    **options: Unpack[SweepOptions],
) -> SweepResult | Preview:
    """Measures what the run in `out` still lacks.

    `config` is a TOML file's path, its tables as a dictionary, or an earlier run's run.json. With
    `adaptive`, only the points needed to find the best setting within `energy`, `deadline` and `power` are
    measured. A virtual sweep uses every core, or the `executor`, or the Dask `scheduler` at that address
    ("local" starts one).

    With `mcu` and one or more values of `supply`, `config` is a finished image (ELF, Intel HEX, TI-TXT).
    Its window is a pulse of `trigger` or a call of `function`. `frequency` is the clock that it was built
    for, or the clocks for one that takes the commands of a `workload`.

    `board` is a board file, which takes the place of the config's.

    If firmware does not build, computes wrongly, crashes or hangs, the rest is measured and
    `FailedResults` is raised.
    """
    source = _image_config(config, options) or config
    repeated = _run_to_repeat(source)
    original = read_manifest(repeated) if repeated else {}
    settings, config_file = config_to_repeat(repeated, original) if repeated else _read_config(source)
    if board := options.get("board"):
        bench = settings.bench.model_copy(update={"board": load_board(board)})
        settings = settings.model_copy(update={"bench": bench})
    executor, scheduler = options.get("executor"), options.get("scheduler")
    limits = {
        name: positive_quantity(name, value, unit)
        for name, unit in (("energy", "J"), ("deadline", "s"), ("power", "W"))
        if (value := options.get(name)) is not None
    }
    if limits and not options["adaptive"]:
        raise InputError(
            f"Limits steer only an adaptive sweep. Add {option('adaptive', True)}, or give them to `solve`."
        )
    if options["adaptive"] and settings.sweep.lifetime:
        raise InputError(f"sweep.lifetime simulates every point. Leave out {option('adaptive', True)}.")
    if (executor or scheduler) and not settings.bench.traits.can_be_copied:
        unusable = option("executor" if executor else "scheduler")
        raise InputError(f"This bench measures one window at a time. Leave {unusable} out.")
    if dry_run:
        return _producer(make_plan(settings)).preview()
    if out is None:
        raise InputError(f"Name a folder for the run, like {option('out', 'runs/first')}.")
    check_usable(as_path(out))
    plan = make_plan(settings, keep_going=True)
    _refuse_lost_builds(plan, as_path(out))
    with chosen_executor(executor, scheduler) as workers:
        earlier_a = {point: currents_a[0] for point, currents_a in read_references(as_path(out)).items()}
        producer = _producer(plan, workers, earlier_a)
        described = producer.describe() | {"config_file": config_file}
        with RunWriter.open(as_path(out), described, choose_append(settings.bench.virtual)) as writer:
            for program in plan.programs.values():
                writer.keep_image(program.image.path, program.image.sha256)
            if repeated:
                writer.warnings |= dict.fromkeys(changes_since(repeated, original, plan))
            sweeping = Sweep(producer, writer, options.get("progress"), plan.inputs)
            if options["adaptive"]:
                sweeping.search(limits, retry_flagged=options["retry_flagged"])
            else:
                sweeping.measure_all(retry_flagged=options["retry_flagged"])
    result = replace(sweeping.result(), unbuilt=plan.unbuilt)
    if result.failures or any(not each.is_misfit for each in result.unbuilt):
        raise FailedResults(failures_in_words(result), result)
    return result


def _refuse_lost_builds(plan: Plan, folder: Path) -> None:
    """Gives the cause if an image that the run has measured no longer builds."""
    if not (plan.unbuilt and is_run(folder)):
        return
    measured = read_manifest(folder).get("images", {})
    for each in plan.unbuilt:
        if each.variant in measured:
            raise InputError(f"{folder} cannot go on, since an image of it no longer builds. {each.cause}")


def _run_to_repeat(source: ConfigSource) -> Path | None:
    return None if isinstance(source, Mapping) else next(filter(is_run, run_folders(source)), None)


def _read_config(source: ConfigSource) -> tuple[Config, str | None]:
    """Returns the config, and the file that it was written in."""
    return load_config(source), None if isinstance(source, Mapping) else str(as_path(source).resolve())


def _producer(
    plan: Plan, executor: Executor | None = None, earlier_a: References | None = None
) -> RowProducer:
    if plan.config.sweep.lifetime:
        from .lifetime_sweep import SIMULATION  # which no other sweep need load

        windows = BenchProducer(without_lifetimes(plan), executor, earlier_a)
        return LifetimeProducer(plan, windows, SIMULATION, executor)
    if any(program.mcu.name == TAG_MCU for program in plan.programs.values()):
        from ..measure.tags import TagProducer  # no other chip needs synthesis loaded

        return TagProducer(plan, executor)
    return BenchProducer(plan, executor, earlier_a)


def measure_setting(
    run_folder: Path, variant: str, operations: Sequence[str], supply_v: float, frequency_hz: float
) -> pd.DataFrame:
    """Measures inputs that the run never had, on the bench that made it. The rows are not stored."""
    manifest = read_manifest(run_folder)
    if not is_swept(manifest):
        raise InputError(f"{run_folder} was not made by a sweep, so there is no bench to verify on.")
    plan = make_plan(
        config_of_run(run_folder, manifest, supply=supply_v, frequency=frequency_hz), only=variant
    )
    measured = manifest.get("images", {}).get(variant, {}).get("sha256")
    if variant not in plan.programs or plan.programs[variant].image.sha256 != measured:
        raise InputError(f"{variant} has changed since {run_folder} was measured. Sweep it again.")
    results: list[PointResult | DriftReading] = []
    points = [point for point in plan.points if point.variant == variant and point.operation in operations]
    _producer(plan).produce(fresh_inputs(plan, points), results.append)
    return as_table(result.row for result in results if isinstance(result, PointResult))


def _image_config(path: ConfigSource, options: SweepOptions) -> dict[str, object] | None:
    """The config that sweeps a finished image's supply. None if `path` is itself a config."""
    supplies = options.get("supply")
    keys = ("mcu", "workload", "trigger", "function")
    image: dict[str, object] = {key: str(options.get(key)) for key in keys if options.get(key)}
    frequency: object = options.get("frequency")
    clocks = as_tuple(frequency)
    if not (image or supplies or clocks) and not str(path).lower().endswith((".elf", ".hex", ".out")):
        return None
    if "mcu" not in image or not supplies or not isinstance(path, str | Path):
        raise InputError(
            f"To sweep an image, give its file, {option('mcu')} and a supply, like {option('supply', '3 V')}."
        )
    if len(clocks) == 1:
        image["built_for"] = clocks[0]
    return {"sweep": {"images": [image | {"path": path}], "supply": supplies, "frequency": clocks}}
