"""Turns a variant into the exact steps of its build, with every path resolved. Runs nothing."""

import glob
from dataclasses import dataclass, replace
from importlib.util import find_spec
from pathlib import Path

from ..errors import InputError
from ..resources import cache_folder, resource_folder
from .cache import Roots
from .compilers import Compiler, find_compiler
from .crates import BUNDLED_RELIC, RELIC, CrateUnavailable
from .description import CompilerTable, Description, split_path
from .options import as_text, macro_name, option_macros
from .settings import ToolchainSettings, split_pin
from .variants import Variant

ASSEMBLY_SUFFIXES = (".S", ".s")
CPP_SUFFIXES = (".cpp", ".cc", ".cxx")
SOURCE_SUFFIXES = (".c", *CPP_SUFFIXES, *ASSEMBLY_SUFFIXES)
PREBUILT_SUFFIXES = (".o", ".a")
_RELIC = "${relic}/"
_PICOLIBC = "${picolibc}/"


@dataclass(frozen=True)
class Generation:
    script: Path
    function: str
    inputs: list[Path]
    output: str
    include: list[Path]
    """Where it may import from, besides its own folder."""


@dataclass(frozen=True)
class SourceFile:
    path: Path
    """Relative only if it is generated, and then it lies in the build folder."""
    flags: list[str]
    include: list[Path]
    owner: str
    """`platform`, `workload` or `library`. It starts the object's name, which a linker script can match."""


@dataclass(frozen=True)
class LibraryPart:
    patterns: list[Path]
    """With wildcards in their last piece alone."""
    flags: list[str]
    include: list[Path]


@dataclass(frozen=True)
class BuildPlan:
    variant: Variant
    compiler: Compiler
    macros: dict[str, object]
    generations: list[Generation]
    sources: list[SourceFile]
    prebuilt: list[Path]
    """Objects and archives."""
    library: list[LibraryPart]
    system_include: list[Path]
    linker_script: SourceFile
    roots: Roots
    has_far_flash: bool
    is_large_model: bool
    larger: "BuildPlan | None" = None
    """What to build if this does not fit the flash below 64 KB."""


def plan_build(variant: Variant, settings: ToolchainSettings) -> BuildPlan:
    """Plans the build, with a second plan in the large memory model where that could be needed."""
    if "compiler" in variant.options.keys() - variant.chosen.keys() and settings.compiler != "clang":
        variant = variant.with_options({"compiler": settings.compiler})
    family, parts = variant.values["compiler"], (*variant.platform.parts, *variant.workload.parts)
    tables = [placed.part.compilers[family] for placed in parts if family in placed.part.compilers]
    plan = _plan(variant, settings, tables)
    large_model = _large_model_flag(tables)
    if large_model is None or plan.is_large_model or not _is_all_compiled(plan):
        return plan
    large = CompilerTable(flags=[large_model], link_flags=[])
    return replace(plan, larger=_plan(variant, settings, [*tables, large]))


def _large_model_flag(tables: list[CompilerTable]) -> str | None:
    return next((table.large_model for table in tables if table.large_model), None)


def _is_all_compiled(plan: BuildPlan) -> bool:
    """Whether the workload is all C and C++. Assembly and objects are made for one way to call and return."""
    own = [source.path for source in plan.sources if source.owner == "workload"]
    return not plan.prebuilt and not any(path.suffix in ASSEMBLY_SUFFIXES for path in own)


def _plan(variant: Variant, settings: ToolchainSettings, tables: list[CompilerTable]) -> BuildPlan:
    workload, platform = variant.workload, variant.platform
    compiler = find_compiler(variant.values["compiler"], tables, settings.gcc)
    is_large_model = _large_model_flag(tables) in compiler.compile_command
    if is_large_model:
        compiler = replace(compiler, libraries=[*compiler.libraries, "-Wl,--code-region=either"])
    values = {"large_model": as_text(is_large_model), **variant.values}
    variant.check_portable(values, (*ASSEMBLY_SUFFIXES, *PREBUILT_SUFFIXES))
    paths = _Paths(settings)
    trigger = settings.trigger or workload.last("trigger") or platform.last("trigger")

    platform_include = paths.include(platform)
    platform_flags = ["-Wall", "-Wextra", *(flag for flag, _ in platform.listed("flags"))]
    home = variant.file.parent
    workload_include = [home, *paths.include(workload), *platform_include]
    level = "Os" if values["optimise"] == "Oz" and not compiler.has_oz else values["optimise"]
    workload_flags = [*platform_flags, f"-{level}", *(flag for flag, _ in workload.listed("flags"))]

    generations: list[Generation] = []
    sources: dict[Path, SourceFile] = {}  # a file named twice is built once, as its last mention says
    library: list[LibraryPart] = []
    for owner, description, flags, include in (
        ("platform", platform, platform_flags, platform_include),
        ("workload", workload, workload_flags, workload_include),
    ):
        for step, file in description.listed("generate"):
            if step.applies(values):
                inputs = [path for pattern in step.inputs for path in paths.match(pattern, file)]
                generator = paths.files(step.script, file)[0]
                generations.append(Generation(generator, step.function, inputs, step.output, include))
                if step.output.endswith(SOURCE_SUFFIXES):
                    sources[Path(step.output)] = SourceFile(Path(step.output), flags, include, owner)
        for step, file in description.listed("compile"):
            if not step.applies(values):
                continue
            for pattern in step.sources:
                for path in paths.sources(pattern, file):
                    sources[path] = SourceFile(path, [*flags, *step.flags], include, owner)
        for step, file in description.listed("library"):
            if step.applies(values):
                patterns = [paths.place(pattern, file) for pattern in step.sources]
                own_include = [paths.place(name, file) for name in step.include]
                library.append(LibraryPart(patterns, [*flags, *step.flags], [*own_include, *include]))

    script = workload.last_path("linker_script") or platform.last_path("linker_script")
    if script is None or trigger is None:
        raise InputError(f"The {variant.mcu}'s platform.toml needs a linker_script and a trigger. Add both.")
    return BuildPlan(
        variant=variant,
        compiler=compiler,
        macros=_macros(variant, trigger),
        generations=generations,
        sources=[source for path, source in sources.items() if path.suffix in SOURCE_SUFFIXES],
        prebuilt=[path for path in sources if path.suffix in PREBUILT_SUFFIXES],
        library=library,
        system_include=paths.include(workload, "system_include") + paths.include(platform, "system_include"),
        linker_script=SourceFile(script, [], workload_include, "platform"),
        roots=Roots({**paths.libraries, "firmware": resource_folder("firmware").resolve(), "workload": home}),
        has_far_flash=bool(platform.last("has_far_flash")),
        is_large_model=is_large_model,
    )


def _macros(variant: Variant, trigger: str) -> dict[str, object]:
    macros = option_macros(variant.values, variant.declared)
    macros |= {macro_name("operation", name): found.code for name, found in variant.operations.items()}
    macros["BUFFER_BYTES"] = variant.buffer_bytes
    if trigger != "none":  # as on the tag, which has no pins
        port, bit = _trigger_pin(variant, trigger)
        macros |= {"TRIGGER_PORT": port, "TRIGGER_BIT": str(bit)}
    if count := variant.platform.last("clock_registers"):
        macros["CLOCK_REGISTERS"] = count
    if heap_bytes := variant.workload.last("heap_bytes") or variant.platform.last("heap_bytes"):
        macros["JOULETUNE_HEAP_BYTES"] = heap_bytes
    macros["BUILD_LABEL"] = f'"jouletune {variant.name} {trigger}"'
    if hot := variant.workload.listed("hot"):
        macros["HOT_SECTIONS"] = " ".join(f".text.{name} .rodata.{name}" for name, _ in hot)
    return macros


def _trigger_pin(variant: Variant, trigger: str) -> tuple[str, int]:
    try:
        port, bit = split_pin(trigger)
    except ValueError as error:
        raise InputError(f"trigger: {error}") from None
    if bit >= (width := variant.platform.last("port_pins") or 8):
        raise InputError(
            f"trigger: the {variant.mcu} has no {trigger}. Its ports have pins 0 to {width - 1}."
        )
    return port, bit


class _Paths:
    """Resolves the paths of a description. RELIC is looked for only if one of them asks for it."""

    def __init__(self, settings: ToolchainSettings) -> None:
        self._settings = settings
        self.libraries: dict[str, Path] = {}

    def include(self, description: Description, key: str = "include") -> list[Path]:
        folders = [path for name, file in description.listed(key) for path in self.match(name, file)]
        return folders[::-1]  # a later part's header hides an earlier one's

    def files(self, pattern: str, named_in: Path) -> list[Path]:
        files = [path for path in self.match(pattern, named_in) if path.is_file()]
        if not files:
            raise _no_match(pattern, named_in)
        return files

    def sources(self, pattern: str, named_in: Path) -> list[Path]:
        paths = self.files(pattern, named_in)
        for path in paths:
            if path.suffix not in (*SOURCE_SUFFIXES, *PREBUILT_SUFFIXES):
                raise InputError(
                    f"{named_in}: sources: {path.name} is not a .c, .cpp, .S, .s, .o or .a file. "
                    "Leave it out."
                )
        return paths

    def place(self, pattern: str, named_in: Path) -> Path:
        """Where the pattern points, with its wildcards left as they are."""
        return Path(*self._split(pattern, named_in)).resolve()

    def _split(self, pattern: str, named_in: Path) -> tuple[Path, str]:
        rest = pattern.replace("\\", "/")
        if rest.startswith(_RELIC):
            if "relic" not in self.libraries:
                self.libraries["relic"] = find_relic(self._settings.relic)
            return self.libraries["relic"], rest.removeprefix(_RELIC)
        if rest.startswith(_PICOLIBC):
            if "picolibc" not in self.libraries:
                self.libraries["picolibc"] = find_picolibc()
            return self.libraries["picolibc"], rest.removeprefix(_PICOLIBC)
        return split_path(rest, named_in)

    def match(self, pattern: str, named_in: Path) -> list[Path]:
        base, rest = self._split(pattern, named_in)
        # Path.glob cannot climb with "..", nor take an absolute pattern.
        names = [rest] if (base / rest).exists() else sorted(glob.glob(rest, root_dir=base, recursive=True))  # noqa: PTH207
        if not names:
            raise _no_match(pattern, named_in)
        return [(base / name).resolve() for name in names]


def _no_match(pattern: str, named_in: Path) -> InputError:
    remedy = "Use RELIC 0.6.0" if pattern.startswith(_RELIC) else "Paths are relative to this file"
    return InputError(f"{named_in}: nothing matches '{pattern}'. {remedy}.")


def find_picolibc() -> Path:
    package = find_spec("pythondata_software_picolibc")
    if package is None or package.origin is None:
        raise InputError(
            "The package pythondata-software-picolibc, which holds the C library, is missing. "
            "Install jouletune again."
        )
    return Path(package.origin).resolve().parent / "data" / "newlib"


def find_relic(checkout: Path | None = None) -> Path:
    """The user's checkout, else the copy in the package, else the one in the cache, fetched if need be."""
    if checkout is not None:
        if not (checkout.expanduser() / "include" / "relic.h").is_file():
            raise InputError(f"toolchain.relic: {checkout} has no include/relic.h. Name RELIC's top folder.")
        return checkout.expanduser().resolve()
    bundled = resource_folder("firmware") / BUNDLED_RELIC
    folder = bundled if bundled.is_dir() else cache_folder() / f"relic-0.6.0-{RELIC.digest}"
    if not folder.is_dir():
        try:
            RELIC.unpack(folder)
        except CrateUnavailable as error:
            raise InputError(str(error)) from None
    return folder.resolve()
