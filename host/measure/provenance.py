"""What run.json records of a sweep, and what must be the same for the sweep to go on in it."""

import dataclasses
import hashlib
import json
import re
from collections.abc import Iterator, Mapping
from copy import deepcopy
from functools import cache, partial
from pathlib import Path
from typing import Any

from pydantic_core import to_jsonable_python

from ..columns import IMAGE_DIGITS
from ..errors import InputError
from ..files import as_path
from ..mcu import Mcu, find_mcu
from ..runs import read_manifest
from ..runs.files import IMAGES, MANIFEST
from ..runs.identity import task_key
from ..runs.option_columns import describe_options
from ..runs.plans import DAMAGE
from ..runs.sharing import located, private_copy, restored
from ..settings import Settings
from ..toolchain.variants import MCU_OPTION
from .config import BenchSettings, Config, load_config
from .instruments.context import without_addresses
from .metrology.calibration import Calibration
from .plan import Plan
from .preparing import select_variants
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
        "config": _as_tables(config),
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
                **_recipe_of(program),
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


def _recipe_of(program: Program) -> dict[str, Any]:
    """Names a variant's workload, or says how to take an image of the user's build from the run's copy."""
    planned = program.planned
    if planned is None:
        return {"workload": program.variant.file.parent.name} if program.variant else {}
    if planned.entry.build is None:
        return {}
    keys = planned.entry.model_dump(mode="json", include={"built_for", "options", "task"}, exclude_none=True)
    return {"built": {"entry": planned.index, "keys": keys}}


def _build_options(program: Program) -> dict[str, str]:
    """Defaults and fixed values too. The MCU and the curve have columns already."""
    values = {**(program.variant.values if program.variant else {}), **program.options}
    return {name: value for name, value in values.items() if name not in ("mcu", "curve")}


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


def config_of_run(folder: Path, manifest: Mapping[str, Any], **sweep: object) -> Config:
    """The config that made a run, with the paths of the project that now lies around it.

    `sweep` replaces keys of that table. A finished image that is gone is taken from the run's own copy.
    So is every image of the user's own build: a run may come from anyone, so its commands never run.
    """
    tables = deepcopy(manifest.get("config", {}))
    try:
        built = {}
        for index, image in enumerate(tables["sweep"].get("images", ())):
            # Any spelling of the key would be read as a build.
            if commands := [key for key in image if str(key).strip().lower() == "build"]:
                built[index] = list(_built_images(folder, manifest, index))
                for key in (*commands, "path"):
                    del image[key]
            elif not located(image["path"], folder):
                name = image.setdefault("name", Path(image["path"]).stem)
                image["path"] = _copy_in_run(folder, manifest, name) or image["path"]
        tables["sweep"] |= sweep
    except DAMAGE:
        raise InputError(
            f"{folder / MANIFEST} has lost its config. Sweep into it again to mend it."
        ) from None

    @cache
    def of_file() -> dict[str, Any]:
        file = located(manifest.get("config_file"), folder)
        return _as_tables(load_config(file)) if file else {}

    tables = restored(tables, folder, [of_file, partial(private_copy, manifest.get("id"))])
    if built:
        entries = enumerate(tables["sweep"]["images"])
        images = [entry | keys for index, entry in entries for keys in built.get(index, [{}])]
        tables["sweep"]["images"] = images
    config = load_config(tables)
    if any(entry.build for entry in config.sweep.images):
        raise InputError(
            f"{folder / MANIFEST} holds a command, which only a config may. Sweep into it again."
        )
    return _without_unused_options(config) if built else config


def _built_images(folder: Path, manifest: Mapping[str, Any], index: int) -> Iterator[dict[str, Any]]:
    """Yields the keys that turn an entry with a build into one for each image that the run keeps of it."""
    for name, image in manifest["images"].items():
        if image.get("built", {}).get("entry") == index:
            path = _copy_in_run(folder, manifest, name)
            if path is None:
                raise InputError(
                    f"{folder} has lost its copy of {name}. Sweep into it again with its config."
                )
            chip = {"mcu": image["mcu"]} if re.search(r":mcu=", name) else {}
            yield image["built"]["keys"] | chip | {"name": name, "path": path}


def _copy_in_run(folder: Path, manifest: Mapping[str, Any], name: str) -> str | None:
    digits = manifest["images"][name]["sha256"][:IMAGE_DIGITS]
    return next(map(str, folder.resolve().glob(f"{IMAGES}/{digits}*")), None)


def _without_unused_options(config: Config) -> Config:
    """Drops the options that only a build took."""
    sweep = config.sweep
    variants = select_variants(sweep.model_copy(update={"options": {}}))
    taken = {name for variant in variants for name in (*variant.options, MCU_OPTION)}
    options = {name: values for name, values in sweep.options.items() if name in taken}
    return config.model_copy(update={"sweep": sweep.model_copy(update={"options": options})})


def config_to_repeat(folder: Path) -> tuple[Config, str | None]:
    """Returns the config that made a run, and its file if that is still there."""
    manifest = read_manifest(folder)
    if "identity" not in manifest:
        raise InputError(f"{folder} was not made by a sweep, so it cannot be repeated. Give a config.")
    return config_of_run(folder, manifest), located(manifest.get("config_file"), folder)


def changes_since(folder: Path, plan: Plan) -> list[str]:
    """Says which programs are no longer those that a run measured."""
    images = read_manifest(folder).get("images", {})
    return [
        f"{name} is not the firmware that {folder.resolve().name} measured."
        for name, program in plan.programs.items()
        if images.get(name, {}).get("sha256") != program.image.sha256
    ]


def _as_tables(config: Config) -> dict[str, Any]:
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
