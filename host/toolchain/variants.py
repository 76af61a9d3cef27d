"""Variants: each a workload on one MCU, with a value for every build option."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path, PureWindowsPath

from ..errors import InputError, suggest
from ..files import as_path
from ..mcu.library import find_mcu, known_mcus, mcu_choices
from ..options import option
from ..resources import resource_folder
from .checks import Checker, find_checker
from .description import Description, Generate, OperationTable, read_description, shipped_platforms
from .options import Option, Value, accept_all, as_text, option_name, typed

WORKLOAD_FILE = "workload.toml"
PLATFORM_FILE = "platform.toml"
MCU_OPTION = "mcu"
"""Every variant takes it. It changes the platform, and with that the other options."""
_COMMAND_LOOP_FILE = "common.toml"
DEFAULT_BUFFER_BYTES = 64
DEFAULT_SETUP_CYCLES = 10_000_000


class Misfit(InputError):
    """The variant is sound, but not for this chip."""


@dataclass(frozen=True)
class Operation:
    name: str
    code: int
    max_cycles: int
    """A generous bound, for time-outs only."""
    task: str | None = None
    """How much it works on, where its name leaves that open. Only equal tasks compete."""
    rated: bool = True
    """Whether the variant's security level holds for it."""
    security_bits: int | None = None
    """Its own level, in place of the variant's."""


@dataclass(frozen=True)
class Variant:
    base_name: str
    mcu: str
    curve: str | None
    security_bits: int | None
    description: str
    operations: Mapping[str, Operation]
    setup_cycles: int
    buffer_bytes: int
    declared: Mapping[str, Option] = field(repr=False)
    """Every option with this variant's default, the fixed ones included."""
    fixed: Mapping[str, str] = field(repr=False)
    workload: Description = field(repr=False)
    platform: Description = field(repr=False)
    checker: Checker = field(repr=False)
    as_written: Description = field(repr=False)
    """The workload, without what its chip's architecture adds."""
    chosen: Mapping[str, str] = field(default_factory=dict)
    """The options that were asked for by name."""
    operations_of_siblings: tuple[str, ...] = field(default=(), repr=False)
    """Those of its workload's variants, which may share one check."""

    def __hash__(self) -> int:
        return hash(self.name)

    @property
    def name(self) -> str:
        """The base name and the options that differ from their defaults, as `find_variant` reads it."""
        changed = {key: value for key, value in self.chosen.items() if value != self.declared[key].default}
        if self.mcu != self.home_mcu:
            changed[MCU_OPTION] = self.mcu
        return ":".join([self.base_name, *(f"{key}={value}" for key, value in sorted(changed.items()))])

    @property
    def home_mcu(self) -> str:
        """The chip that its workload.toml names."""
        return _named_mcu(self.as_written)

    @property
    def file(self) -> Path:
        """Its workload.toml."""
        return self.workload.parts[-1].file

    @property
    def options(self) -> dict[str, str]:
        """Every option that can be set, with its value."""
        settable = (name for name in self.declared if name not in self.fixed)
        return {name: self.chosen.get(name, self.declared[name].default) for name in settable}

    @property
    def values(self) -> dict[str, str]:
        """What the firmware and its scripts see: the options, the fixed values, the MCU and the curve."""
        return {
            "mcu": self.mcu,
            **({"curve": self.curve} if self.curve else {}),
            **self.fixed,
            **self.options,
        }

    def on_mcu(self, name: object) -> "Variant":
        """The same workload on another chip, with that platform's options. Raises Misfit."""
        if MCU_OPTION in self.declared:  # the workload has an option of its own by that name
            return self
        mcu, files = as_text(name).lower(), _platform_files(self.as_written)
        if mcu == self.mcu:
            return self
        if mcu not in files:
            raise InputError(f"mcu: there is no platform for '{mcu}'. {mcu_choices(files)}")
        platform = read_description(files[mcu])[0]
        try:
            if not (_has_command_loop(platform) and _has_command_loop(self.platform)):
                raise InputError("The tag's firmware and a microcontroller's are not built alike.")
            moved = _make_variant(self.base_name, mcu, self.as_written, platform, self.file)
            moved = moved.with_options(self.chosen)
        except InputError as error:
            raise Misfit(f"{self.name} does not fit the {mcu}. {error}") from None
        return replace(moved, operations_of_siblings=self.operations_of_siblings)

    def check_portable(self, values: Mapping[str, str], suffixes: tuple[str, ...]) -> None:
        """Refuses a build that takes sources of these kinds from another architecture."""
        if self.mcu == self.home_mcu or architecture_of(self.mcu) == architecture_of(self.home_mcu):
            return
        steps = [step for step, _ in self.as_written.listed("compile") + self.as_written.listed("generate")]
        for step in steps:
            names = [step.output] if isinstance(step, Generate) else step.sources
            bound = [name for name in names if name.endswith(suffixes)]
            if bound and MCU_OPTION not in step.when and step.applies(values):
                raise Misfit(
                    f"{self.name} is not built: it has {architecture_of(self.home_mcu)} assembly "
                    f"({Path(bound[0]).name}), which the {self.mcu} cannot run."
                )

    def with_options(self, options: Mapping[str, object]) -> "Variant":
        for key in options:
            if key.strip().lower() == MCU_OPTION and MCU_OPTION not in self.declared:
                others = {name: value for name, value in options.items() if name != key}
                return self.on_mcu(options[key]).with_options(others)
        for written in options:
            if (name := option_name(written, {*self.declared, *self.fixed})) in self.fixed:
                raise InputError(
                    f"In {self.base_name}, {name} is always {self.fixed[name]}. Use another variant."
                )
        settable = {name: self.declared[name] for name in self.options}
        return replace(self, chosen={**self.chosen, **accept_all(options, settable, self.base_name)})

    def make_input(self, operation: str, seed: bytes) -> bytes:
        return self._fitting(operation, self.checker.make_input(operation, seed, self.typed_values()))

    def check(self, operation: str, given: bytes, result: bytes) -> dict[str, str]:
        """Checks a result, and gives its record for outputs.jsonl. Raises WrongResult."""
        return self.checker.check(operation, given, result, self.typed_values())

    def self_tests(self, seed: bytes) -> list[tuple[str, bytes]]:
        """Operations and inputs to run once for each image and to judge with `check`."""
        tests = self.checker.self_tests(seed, self.typed_values())
        known = [*self.operations, *self.operations_of_siblings]
        for name, _ in tests:
            if name not in known:
                raise InputError(
                    f"{self.checker.path}: self_tests names the operation '{name}', which the workload does "
                    f"not have. {suggest(name, known)}"
                )
        return [(name, self._fitting(name, given)) for name, given in tests if name in self.operations]

    def typed_values(self) -> dict[str, Value]:
        return {name: typed(text) for name, text in self.values.items()}

    def _fitting(self, operation: str, given: bytes) -> bytes:
        if len(given) > self.buffer_bytes:
            raise InputError(
                f"{self.checker.path} makes {len(given)} bytes of input for {operation}, and the firmware's "
                f"buffer holds {self.buffer_bytes}. Raise buffer_bytes in {WORKLOAD_FILE}."
            )
        return given


def list_variants(workloads: Sequence[Path] = ()) -> list[Variant]:
    """Lists the variants that ship with jouletune, then those of the given workload folders."""
    files = sorted(resource_folder("firmware").resolve().glob(f"*/{WORKLOAD_FILE}"))
    files += [_workload_file(as_path(folder)) for folder in workloads]
    platforms: dict[Path, Description] = {}
    variants = [variant for file in dict.fromkeys(files) for variant in _read_workload(file, platforms)]
    refuse_shared_names(variants)
    return variants


def refuse_shared_names(variants: Iterable[Variant]) -> None:
    """Refuses two workloads with a variant of one name: rows and answers know it by that alone."""
    files: dict[str, Path] = {}
    for variant in variants:
        if (other := files.setdefault(variant.base_name, variant.file)) != variant.file:
            raise InputError(
                f"{variant.file} and {other} both have a variant '{variant.base_name}'. "
                f'Rename one: put name = "{variant.base_name}-2" at the top of the file, '
                "or change its [variants] heading."
            )


def find_variant(spec: str, workloads: Sequence[Path] = ()) -> Variant:
    """Finds the variant that `spec` names, as "name" or "name:option=value:option=value".

    A workload with one variant may be named by its folder.
    """
    drive = PureWindowsPath(spec).drive if spec[2:3] in ("/", "\\") else ""
    name, *settings = (piece.strip() for piece in spec.removeprefix(drive).split(":"))
    variant = _named(drive + name, workloads)
    options: dict[str, str] = {}
    for setting in settings:
        key, equals, value = setting.partition("=")
        if not equals or key in options:
            raise InputError(f"Cannot read '{spec}'. Give each option once, like {name}:optimise=Os.")
        options[key] = value
    return variant.with_options(options)


def _named(name: str, workloads: Sequence[Path]) -> Variant:
    known = {variant.base_name: variant for variant in list_variants(workloads)}
    if name.lower() in known:
        variant, folder = known[name.lower()], Path(name)
        if (folder / WORKLOAD_FILE).is_file() and _workload_file(folder) != variant.file:
            raise InputError(
                f"'{name}' is both a folder here and a variant of {variant.file}. "
                f"Write ./{name} for the folder, or rename the folder."
            )
        return variant
    if not name or not os.path.isdir(as_path(name)):  # noqa: PTH112 (Path's raises for a long name)
        raise InputError(f"No variant is called '{name}'. {suggest(name, known)}")
    inside = workload_variants(as_path(name))
    if len(inside) > 1:
        names = ", ".join(variant.name for variant in inside)
        raise InputError(
            f"{name} has several variants. Give it in {option('workloads')} and choose from: {names}."
        )
    return inside[0]


def workload_variants(folder: Path) -> list[Variant]:
    """Lists the variants of one workload folder."""
    return _read_workload(_workload_file(folder), {})


def _workload_file(folder: Path) -> Path:
    file = folder if folder.name == WORKLOAD_FILE else folder / WORKLOAD_FILE
    if not file.is_file():
        raise InputError(f"{folder} has no {WORKLOAD_FILE}. Make a workload with: jouletune init FOLDER")
    return file.resolve()


def _read_workload(file: Path, platforms: dict[Path, Description]) -> list[Variant]:
    shared, variants = read_description(file)
    made = []
    for name, workload in (variants or {name_from_folder(file.parent): shared}).items():
        mcu = _named_mcu(workload)
        platform = _platform_file(mcu, workload, file)
        if platform not in platforms:
            platforms[platform] = read_description(platform)[0]
        try:
            made.append(_make_variant(name, mcu, workload, platforms[platform], file))
        except InputError as error:
            raise InputError(f"{file}: {error}") from None
    operations = tuple(dict.fromkeys(name for variant in made for name in variant.operations))
    return [replace(variant, operations_of_siblings=operations) for variant in made]


def name_from_folder(folder: Path) -> str:
    return "-".join(re.findall(r"[a-z0-9]+", folder.name.lower()))[:64] or "workload"


def architecture_of(mcu: str) -> str:
    """Names a chip's architecture. One that jouletune does not ship counts as one of its own."""
    return (find_mcu(mcu).machine or mcu) if mcu in known_mcus() else mcu


def _named_mcu(workload: Description) -> str:
    return str(workload.last("mcu") or "").strip().lower()


@cache
def _shipped_platform_files() -> tuple[Path, ...]:
    return tuple(sorted(shipped_platforms().glob(f"*/{PLATFORM_FILE}")))


def _platform_files(workload: Description) -> dict[str, Path]:
    """Finds each chip's platform.toml. One in the workload's own `platforms` hides a shipped one."""
    files = list(_shipped_platform_files())
    for name, named_in in workload.listed("platforms"):
        own = sorted((named_in.parent / name).resolve().glob(f"*/{PLATFORM_FILE}"))
        if not own:
            raise InputError(
                f"{named_in}: platforms: {name} has no MCU/{PLATFORM_FILE}. Name the folder above."
            )
        files += own
    return {file.parent.name.lower(): file for file in files}


def _has_command_loop(platform: Description) -> bool:
    return any(placed.file.name == _COMMAND_LOOP_FILE for placed in platform.parts)


def _platform_file(mcu: str, workload: Description, wanted_by: Path) -> Path:
    files = _platform_files(workload)
    if mcu not in files:
        problem = f"there is no platform for '{mcu}'" if mcu else "this key is missing"
        raise InputError(f"{wanted_by}: mcu: {problem}. {mcu_choices(files)}")
    return files[mcu]


def _make_variant(name: str, mcu: str, written: Description, platform: Description, file: Path) -> Variant:
    workload = written.on(architecture_of(mcu)) if written.ports else written
    declared: dict[str, Option] = platform.merged("options") | workload.merged("options")
    defaults = platform.merged("defaults") | workload.merged("defaults")
    if mcu != _named_mcu(written):  # a default for the first chip's own option means nothing here
        defaults = {key: value for key, value in defaults.items() if key in declared}
    for key, value in accept_all(defaults, declared, name).items():
        declared[key] = declared[key].model_copy(update={"default": value})
    fixed = platform.merged("fixed") | workload.merged("fixed")
    fixed |= accept_all({key: value for key, value in fixed.items() if key in declared}, declared, name)
    variant = Variant(
        base_name=name,
        mcu=mcu,
        curve=workload.last("curve"),
        security_bits=workload.last("security_bits"),
        description=workload.last("description") or "",
        operations=_number(workload.merged("operations")),
        setup_cycles=workload.last("setup_cycles") or DEFAULT_SETUP_CYCLES,
        buffer_bytes=workload.last("buffer_bytes") or DEFAULT_BUFFER_BYTES,
        declared=declared,
        fixed=fixed,
        workload=workload,
        platform=platform,
        as_written=written,
        checker=find_checker(workload.last_path("check") or file.parent / "check.py"),
    )
    accelerators = workload.merged("accelerators")
    if accelerators and _has_command_loop(platform):
        raise InputError(f'accelerators: the {mcu} cannot have any. Remove them, or set mcu = "tag".')
    steps = [step for key in ("compile", "library", "generate") for step, _ in workload.listed(key)]
    for step in [*steps, *accelerators.values()]:
        for key, allowed in step.when.items():
            if key not in variant.values:
                raise InputError(f"when: there is no option '{key}'. {suggest(key, variant.values)}")
            for value in allowed:
                if key in declared and declared[key].accept(key, value) != value:
                    raise InputError(f"when: write {key}'s value as the option lists it, not '{value}'.")
    return variant


def _number(tables: Mapping[str, OperationTable]) -> dict[str, Operation]:
    operations = {
        name: Operation(
            name,
            index if table.code is None else table.code,
            table.max_cycles,
            table.task,
            table.rated,
            table.security_bits,
        )
        for index, (name, table) in enumerate(tables.items())
    }
    if not operations:
        raise InputError("it has no operation. Add a table such as [operations.run].")
    if "boot" in operations:
        raise InputError("operations: 'boot' is the platform's own. Choose another name.")
    if len({operation.code for operation in operations.values()}) < len(operations):
        raise InputError("operations: two have the same code. Give each its own, or leave all codes out.")
    return operations
