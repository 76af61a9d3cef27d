"""What run.json records of a sweep, and what must be the same for the sweep to go on in it."""

import dataclasses
import hashlib
import json
import re
from collections.abc import Iterator
from typing import Any

from pydantic_core import to_jsonable_python

from ..files import as_path
from ..mcu import Mcu, find_mcu
from ..runs.identity import task_key
from ..runs.option_columns import describe_options
from ..settings import Settings
from ..toolchain.variants import MCU_OPTION
from .config import BenchSettings, Config, SweepSettings
from .instruments.context import without_addresses
from .metrology.calibration import Calibration
from .plan import Plan
from .programs import Program

# Every key of a config, and every field of a program, must stay the same unless it is listed here.
# These change no figure in an `ok` row.
_FREE_KEYS = {
    "format_version",
    "folder",
    "bench.current_limit",
    "bench.board_current",
    "bench.calibration_max_age",
    "bench.flasher",
    "bench.target.port",
}
_FREE_FLAWS = {"faults", "fault_seed", "reuse", "chip"}
_FREE_OF_MCU = {"format_version", "sources", "unconfirmed", "modes", "corrected_from", "allowances"}
_FREE_OF_MCU |= {"on_after_reset", "on_in_platform"}
_FREE_OF_MCU |= {"elf", "modules"}  # `_of_mcu` gives the modules a key of their own
# These may be spelt another way. `_identity` holds what comes of them: images, points, contents of files.
_KEYS_COMPARED_BY_EFFECT = {
    "toolchain",
    *(f"sweep.{key}" for key in ("variants", "images", "workloads", "mcu_files", "options", "operations")),
    *(f"sweep.{key}" for key in ("supply", "frequency", "repeats")),
    *(f"bench.{key}" for key in ("board", "calibration", "meter", "supply", "virtual")),
}
_FREE_OF_PROGRAM = {"name", "mcu", "image", "variant", "operations", "trigger", "function", "clock_hz"}
_FREE_OF_PROGRAM |= {"planned", "warnings", "stack_room_bytes", "has_tasks", "modules", "rest"}
_FREE_OF_VARIANT = {"base_name", "description", "operations", "setup_cycles", "checker", "as_written"}
_FREE_OF_VARIANT |= {"declared", "fixed", "chosen", "workload", "platform"}


def describe(plan: Plan, calibration: Calibration | None) -> dict[str, Any]:
    config, programs = plan.config, plan.programs.values()
    return {
        "source": config.bench.traits.source,
        "labels": config.sweep.labels,
        "options": describe_options({p.name: _build_options(p) for p in programs}, config.sweep.labels),
        "seed": config.sweep.seed,
        "config": as_tables(config),
        "instruments": {role: settings.driver for role, settings in config.bench.instruments.items()}
        or dict.fromkeys(("supply", "meter", "target"), "virtual"),
        "calibration": calibration and calibration.model_dump(mode="json"),
        "compiler": ", ".join(sorted({p.image.compiler for p in programs if p.image.compiler})) or None,
        "images": {
            program.name: {
                "mcu": program.mcu.name,
                "sha256": program.image.sha256,
                "flash_bytes": program.image.flash_bytes,
                "ram_bytes": program.image.ram_bytes,
                "compiler": program.image.compiler,
                **_recipe_of(program, config.sweep),
                **({} if program.variant else {"modules": list(program.modules)}),
                **({"rest": program.rest.model_dump(mode="json")} if program.rest else {}),
            }
            for program in programs
        },
        "mcus": {
            program.mcu.name: program.mcu.model_dump(mode="json", exclude_defaults=True)
            for program in programs
        },
        "unbuilt": [each.variant for each in plan.unbuilt],
        "skipped": [str(skipped) for skipped in plan.skipped],
        "identity": _identity(plan, calibration),
        "defaults": {key: default for key, _, default in _settings(config)}
        | {"bench.supply.driver": None, "bench.virtual.chip": None, "bench.board": None},
    }


def _recipe_of(program: Program, sweep: SweepSettings) -> dict[str, Any]:
    """Names a variant's workload, or says how to take an image of the user's build from the run's copy."""
    planned = program.planned
    if planned is None:
        return {"workload": program.variant.file.parent.name} if program.variant else {}
    if planned.entry.build is None:
        return {}
    keys = planned.entry.model_dump(mode="json", include={"built_for", "options", "task"}, exclude_none=True)
    if planned.entry.mcu != sweep.images[planned.index].mcu:  # the sweep chose it
        keys["mcu"] = planned.entry.mcu
    return {"built": {"entry": planned.index, "keys": keys}}


def _build_options(program: Program) -> dict[str, str]:
    """Gives a program's options, defaults and fixed ones too, less those that have columns already."""
    values = {**(program.variant.values if program.variant else {}), **program.options}
    return {name: value for name, value in values.items() if name not in (MCU_OPTION, "curve")}


def meter_settings(bench: BenchSettings) -> dict[str, Any]:
    """Returns all that a calibration depends on."""
    meter = (
        without_addresses(bench.meter)
        if bench.meter
        else {"driver": "virtual", "sample_rate": bench.virtual.sample_rate}
    )
    return {"shunt": bench.shunt, "gain": bench.gain, "reference": bench.reference} | {
        f"meter.{key}": value for key, value in meter.items()
    }


def as_tables(config: Config) -> dict[str, Any]:
    """Dumps a config, with an absolute path also where a key may hold either a name or a path."""
    tables = config.model_dump(mode="json", exclude_none=True)
    sweep = tables["sweep"]
    sweep["variants"] = list(map(_absolute_if_path, sweep["variants"]))
    for image in sweep["images"]:
        image["mcu"] = _absolute_if_path(image["mcu"])
    return tables


def _absolute_if_path(text: str) -> str:
    is_path = re.match(r"[^:]*[/\\]|\.\.?(:|$)|.*\.toml$", text)
    return str(as_path(text).resolve()) if is_path else text


def _identity(plan: Plan, calibration: Calibration | None) -> dict[str, Any]:
    """Lists all that decides a row. The first release's keys keep their names and forms."""
    sweep, bench, programs = plan.config.sweep, plan.config.bench, plan.programs.values()
    # What did not build is listed too, so that the run can take its rows once it does.
    operations = {each.variant: sorted(each.operations) for each in plan.unbuilt}
    operations |= {program.name: sorted(program.operations) for program in programs}
    identity: dict[str, Any] = {
        "sweep.variants": sorted(operations),
        "sweep.operations": operations,
        "sweep.supply": _digest(sorted(set(sweep.supply))),
        "sweep.frequency": _digest(sorted(set(sweep.frequency))),
        "sweep.repeats": sweep.repeats_everywhere,
        **{f"the image of {program.name}": program.image.sha256 for program in programs},
        **{f"the window of {p.name}": [p.trigger, p.function, p.clock_hz] for p in programs if not p.variant},
        **{f"bench.{key}": value for key, value in meter_settings(bench).items()},
        "bench.calibration": calibration and _digest([point.model_dump() for point in calibration.points]),
        "bench.board": bench.board and _digest(bench.board.model_dump(mode="json", exclude_defaults=True)),
        **{key: value for key, value, _ in _settings(plan.config)},
    }
    supply = without_addresses(bench.supply) if bench.supply else {"driver": None}
    identity |= {f"bench.supply.{key}": value for key, value in supply.items()}
    for program in programs:
        if program.other_clocks:  # which the first release did not tell apart
            identity[f"the window of {program.name}"].insert(0, sorted(program.other_clocks))
        identity |= _of_program(program) | _of_mcu(program.mcu, bench.traits.needs_chip_model)
    if bench.traits.needs_chip_model:
        flaws = bench.virtual
        identity["bench.virtual"] = flaws.model_dump(mode="json", exclude=_FREE_FLAWS, exclude_defaults=True)
        identity["bench.virtual.chip"] = flaws.chip and str(flaws.chip)
        if flaws.chip:
            identity["the chip in bench.virtual.chip"] = _digest(_of_mcu(find_mcu(flaws.chip), True))
    return identity


def _settings(table: Settings, within: str = "") -> Iterator[tuple[str, Any, Any]]:
    """Yields each key that must stay as it is, with its value and its default."""
    for name, field in type(table).model_fields.items():
        key, value = within + name, getattr(table, name)
        if key in _FREE_KEYS or key in _KEYS_COMPARED_BY_EFFECT:
            continue
        if isinstance(value, Settings):
            yield from _settings(value, f"{key}.")
        else:
            default = None if field.is_required() else field.get_default(call_default_factory=True)
            yield key, to_jsonable_python(value), to_jsonable_python(default)


def _of_program(program: Program) -> dict[str, Any]:
    name, variant = program.name, program.variant
    if variant is None:
        return {f"{name}'s {key}": value for key, value in _fields(program, _FREE_OF_PROGRAM).items()}
    identity = {f"{name}'s {key}": value for key, value in _fields(variant, _FREE_OF_VARIANT).items()}
    identity |= {
        f"{name}'s options": variant.values,
        f"{name}'s check.py": variant.checker.digest,
    }
    if program.planned:
        identity[f"{name}'s window and clock"] = [program.trigger, program.function, program.built_for_hz]
    for operation in (variant.operations[each] for each in program.operations if each in variant.operations):
        identity[task_key(name, operation.name)] = program.task_of(operation.name)
        identity[f"{name}'s {operation.name} operation"] = _fields(operation, {"name", "task", "max_cycles"})
    return identity


def _fields(record: Any, free: set[str]) -> dict[str, Any]:
    names = (field.name for field in dataclasses.fields(record) if field.name not in free)
    return {name: to_jsonable_python(getattr(record, name)) for name in names}


def _of_mcu(mcu: Mcu, is_simulated: bool) -> dict[str, str]:
    free = _FREE_OF_MCU if is_simulated else _FREE_OF_MCU | {"active", "sleep"}
    # A table with no count has the digest that it had before there were counts.
    no_count: Any = {"count": True, "points": {"__all__": {"per_cycle"}}}
    tables = [table.model_dump(exclude=None if table.count else no_count) for table in mcu.active]
    identity = {f"the {mcu.name}'s current table": _digest(tables)}
    identity[f"the {mcu.name}'s modules"] = _digest(
        {
            name: module.model_dump(mode="json", exclude={"source"}, exclude_defaults=True)
            for name, module in mcu.modules.items()
        }
    )
    described = mcu.model_dump(mode="json", exclude=free, exclude_defaults=True)
    return (identity if is_simulated else {}) | {f"the {mcu.name}'s file": _digest(described)}


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]
