"""Carries out a build: generate, compile in parallel, link, stamp, and keep the image."""

import os
import re
import shutil
import sys
import tempfile
from collections import deque
from collections.abc import Callable
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import NoReturn

from ..errors import InputError
from . import dependencies
from .cache import LOCK_WAIT_S, CacheEntry, taking_turns
from .compilers import run_tool
from .dependencies import prerequisites, text_of
from .elf import stamp_build_id
from .image import Image
from .library import Library, defined_symbols, format_flags
from .link_failures import CONSTRUCTORS_UNCALLED, TooLarge, overflow_error, undefined_symbols
from .plan import ASSEMBLY_SUFFIXES, CPP_SUFFIXES, BuildPlan, Generation, SourceFile, plan_build
from .reads import Reads, file_hash
from .scripts import ScriptFailure, ScriptProcess
from .settings import ToolchainSettings
from .variants import Variant

_HERE = Path(__file__).resolve().parent
_MACROS_HEADER = "build_options.h"
_MAX_PRINTED_LINES = 200
_CPP_FLAGS = ("-std=gnu++17", "-fno-exceptions", "-fno-rtti", "-fno-threadsafe-statics")
_IN_ENGLISH = {"LC_ALL": "C"}


def build_image(variant: Variant, settings: ToolchainSettings | None = None) -> Image:
    """Builds, unless the cache has the image. Threads and processes may ask for the same one at once."""
    plan = plan_build(variant, settings or ToolchainSettings())
    try:
        entry = CacheEntry(_recipe(plan), plan.roots)
        if image := entry.find():
            return image
        with taking_turns(entry.lock_file, LOCK_WAIT_S):
            return entry.find() or _build(plan, entry)
    except OSError as error:
        raise InputError(
            f"Cannot build {variant.name}: {error}. "
            "If the cache is at fault, set JOULETUNE_CACHE to another folder."
        ) from None


def _recipe(plan: BuildPlan) -> object:
    """Lists all that is known to decide the image before it is built. Its hash names the cache entry."""
    name = plan.roots.name
    return [
        [file_hash(path) for path in sorted(_HERE.glob("*.py"))],
        plan.compiler.identity,
        plan.macros,
        _own_generators_setting(plan),
        [
            [name(g.script), g.function, [*map(name, g.inputs)], g.output, [*map(name, g.include)]]
            for g in plan.generations
        ],
        [
            [
                name(s.path),
                s.path.is_absolute() and file_hash(s.path),
                s.flags,
                [*map(name, s.include)],
                s.owner,
            ]
            for s in (*plan.sources, plan.linker_script)
        ],
        [[name(path), file_hash(path)] for path in plan.prebuilt],
        [[[*map(name, part.patterns)], part.flags, [*map(name, part.include)]] for part in plan.library],
        [*map(name, plan.system_include)],
        plan.larger and _recipe(plan.larger),
    ]


def _own_generators_setting(plan: BuildPlan) -> list[str]:
    """What a user's generator can know without reading a file: where it lies, and which Python runs it."""
    folders = plan.roots.folders
    if all(step.script.is_relative_to(folders["firmware"]) for step in plan.generations):
        return []
    return [str(folders["workload"]), sys.prefix, sys.version, os.environ.get("PYTHONPATH", "")]


@dataclass(frozen=True)
class _Outcome:
    printed: str
    reads: Reads


def _build(plan: BuildPlan, entry: CacheEntry) -> Image:
    with tempfile.TemporaryDirectory(prefix="jouletune-") as scratch:
        folder = Path(scratch).resolve()
        header = folder / _MACROS_HEADER
        header.write_text("".join(f"#define {k} {v}\n" for k, v in plan.macros.items()), encoding="utf-8")
        with ThreadPoolExecutor(os.cpu_count()) as pool:  # the first failure cancels what has not begun
            outcomes = _generate_all(plan, folder, pool)
            try:
                _compile_and_link(plan, folder, pool, outcomes)
            except TooLarge:
                if plan.larger is None:
                    raise
                _compile_and_link(plan.larger, folder, pool, outcomes)
        elf = (folder / "image.elf").read_bytes()
        if re.search(rb"\0\.(init_array|ctors)\0", elf) and b"__wrap_main\0" not in elf:
            raise InputError(
                f"{plan.variant.name} has constructors, which {plan.linker_script.path.name} leaves out. "
                'Put #include "constructors.ld" into its .data section.'
            )
        reads = Reads()
        for outcome in outcomes:
            reads.add(outcome.reads)
        can_move = not _names_own_folder(plan, reads)
        reads.files, reads.folders = _outside(folder, reads.files), _outside(folder, reads.folders)
        return entry.keep(
            stamp_build_id(elf),
            "\n".join(dict.fromkeys(outcome.printed for outcome in outcomes if outcome.printed)),
            reads,
            header.stat().st_mtime_ns,
            can_move=can_move,
        )


def _compile_and_link(plan: BuildPlan, folder: Path, pool: Executor, outcomes: list[_Outcome]) -> None:
    """Makes image.elf. It adds to `outcomes` as it goes, since an attempt that fails has read files too."""
    objects = {_object_name(s.owner, index, s.path): s for index, s in enumerate(plan.sources)}
    outcomes += pool.map(partial(_compile, plan, folder=folder), objects.values(), objects)
    outcomes.append(_Outcome("", Reads(files=set(plan.prebuilt))))
    prebuilt = [_bring(path, index, folder) for index, path in enumerate(plan.prebuilt, len(objects))]
    _Linker(plan, folder, pool, outcomes).link([*objects, *prebuilt])


def _object_name(owner: str, index: int, source: Path, suffix: str = ".o") -> str:
    return f"{owner}-{index}-{re.sub(r'[^A-Za-z0-9_]', '_', source.stem)}{suffix}"


def _bring(prebuilt: Path, index: int, folder: Path) -> str:
    """Copies an object or archive under a name that linker scripts know as the workload's."""
    if dependencies.is_thin_archive(prebuilt):
        return str(prebuilt)
    name = _object_name("workload", index, prebuilt, prebuilt.suffix)
    shutil.copyfile(prebuilt, folder / name)
    return name


def _outside(scratch: Path, paths: set[Path]) -> set[Path]:
    tidied = {Path(os.path.normpath(path)) if path.is_relative_to(scratch) else path for path in paths}
    return {path for path in tidied if not path.is_relative_to(scratch)}


def _names_own_folder(plan: BuildPlan, reads: Reads) -> bool:
    """Whether a flag or a source spells the workload's folder out, so that a copy would read the original."""
    home = plan.roots.folders["workload"]
    texts = [plan.compiler.identity, *(flag for source in plan.sources for flag in source.flags)]
    texts += [os.environ.get(name, "") for name in dependencies.SEARCH_VARIABLES]
    texts += [text_of(path) for path in reads.files if path.suffix not in (".o", ".a")]
    return any(str(home) in text or home.as_posix() in text for text in texts)


def _generate_all(plan: BuildPlan, folder: Path, pool: Executor) -> list[_Outcome]:
    """Runs the generators, and ends them all when one fails, or at Ctrl-C, which does not reach them."""
    with ExitStack() as running:
        processes = [running.enter_context(ScriptProcess(step.script.parent)) for step in plan.generations]
        return list(pool.map(partial(_generate, plan, folder=folder), plan.generations, processes))


def _generate(plan: BuildPlan, step: Generation, process: ScriptProcess, folder: Path) -> _Outcome:
    printed: deque[str] = deque(maxlen=_MAX_PRINTED_LINES)
    arguments = (plan.variant.typed_values(), *step.inputs)
    try:
        # The include folders come last, so that a folder of headers hides no installed module.
        defined = process.load(step.script, printed.append, last=step.include)
        if step.function not in defined:
            raise InputError(f"{step.script} must define {step.function}(options).")
        text = process.call(step.function, arguments, printed.append)
    except ScriptFailure as failure:
        if "NotImplementedError" in failure.kinds and failure.message:
            raise InputError(f"{plan.variant.name} cannot be built: {failure.message}") from None
        raise InputError(f"{step.script} failed:\n{''.join(printed)}{failure.report}".rstrip()) from None
    if not isinstance(text, str):
        raise InputError(f"{step.script}: {step.function} must return the file's text, not {text!r:.60}.")
    (folder / step.output).write_text(text, encoding="utf-8", errors="replace")
    process.reads.files |= set(step.inputs)
    return _Outcome("".join(printed).rstrip(), process.reads)


def _compile(plan: BuildPlan, source: SourceFile, output: str, folder: Path, action: str = "-c") -> _Outcome:
    compiler, is_c = plan.compiler, source.path.suffix not in ASSEMBLY_SUFFIXES and action == "-c"
    command = [*compiler.compile_command, "-include", _MACROS_HEADER, *_language_flags(source), "-I."]
    command += [f"-I{path}" for path in source.include]
    command += [word for path in plan.system_include for word in ("-isystem", str(path))]
    command += [f"{compiler.path_flag}={path}={root}" for root, path in plan.roots.folders.items()]
    if not is_c:
        command += ["-x", "assembler-with-cpp"]
    reports = ["-MD", "-MT", "output", "-MF", f"{output}.d"]
    if compiler.is_gcc:  # unlike clang, it keeps its include folders from the assembler
        command += [word for path in source.include for word in ("-Xassembler", f"-I{path}")]
        reports += [f"-Wa,--MD,{output}.as.d"]
    failure = f"{plan.variant.name}: {source.path.name} does not compile"
    printed = run_tool([*command, *reports, *action.split(), str(source.path), "-o", output], folder, failure)

    flags = [*compiler.compile_command[1:], *source.flags]
    reads = dependencies.named_in(flags, folder)
    search = [folder, *source.include, *plan.system_include, *reads.folders]
    files = prerequisites(folder / f"{output}.d")
    texts = [*flags, *map(text_of, {*files, *reads.files})]
    # GNU as also lists its temporary input, and the name in each `.file`.
    files += filter(Path.is_file, prerequisites(folder / f"{output}.as.d"))
    reads.add(dependencies.searched(files, search))
    reads.add(dependencies.probed(texts))
    if action == "-c" and not compiler.is_gcc and dependencies.may_include_in_assembly(texts):
        as_text = ["-S", "-fno-integrated-as", "-fno-lto"] if is_c else ["-E"]
        run_tool([*command, *as_text, str(source.path), "-o", f"{output}.s"], folder, failure)
        reads.add(dependencies.included_in_assembly(text_of(folder / f"{output}.s"), search))
    return _Outcome(printed, reads)


def _language_flags(source: SourceFile) -> list[str]:
    """The source's flags, without a standard of the other language."""
    is_cpp = source.path.suffix in CPP_SUFFIXES
    flags = [flag for flag in source.flags if not flag.startswith("-std=") or ("++" in flag) == is_cpp]
    return [*_CPP_FLAGS, *flags] if is_cpp else flags


class _Linker:
    """Links, and compiles from the library whatever the linker finds missing, until nothing is."""

    def __init__(self, plan: BuildPlan, folder: Path, pool: Executor, outcomes: list[_Outcome]) -> None:
        self._plan, self._folder, self._pool, self._outcomes = plan, folder, pool, outcomes
        self._failure = f"{plan.variant.name} does not link"
        self._library = Library(plan.library)
        self._compiled: dict[Path, tuple[str, set[str]]] = {}
        """For each library source that was tried: its object, and the symbols that it defines."""
        self._faults: dict[Path, InputError] = {}

    def link(self, objects: list[str]) -> None:
        compiler, folder = self._plan.compiler, self._folder
        self._outcomes.append(_compile(self._plan, self._plan.linker_script, "image.ld", folder, "-E -P"))
        own = [folder / name for name in objects if not name.startswith("platform-")]
        formats = cache(partial(format_flags, own))
        flags = [] if compiler.is_gcc else ["--dependency-file=image.d"]
        if any(name.endswith(".a") for name in objects):
            start, end = compiler.linker_flags("--start-group", "--end-group")
            before, after = [start], [end]
        else:
            before, after = [], []
        call_constructors = compiler.linker_flags("--wrap=main")
        while True:
            command = [*compiler.link_command, *flags, "-T", "image.ld", "-o", "image.elf"]
            command += [*before, *objects, *after, *compiler.libraries]
            try:
                plain_names = compiler.linker_flags("--no-demangle")
                printed = run_tool([*command, *plain_names], folder, self._failure, _IN_ENGLISH)
                break
            except InputError as error:
                complaint = str(error)
            missing = undefined_symbols(complaint)
            if added := [name for name in self._supply(missing, formats) if name not in objects]:
                objects = [*objects, *added]
            elif CONSTRUCTORS_UNCALLED in complaint and call_constructors[0] not in flags:
                flags += call_constructors
            else:
                self._note_library()
                self._give_up(command, complaint, missing)
        self._note_library()
        self._outcomes.append(_Outcome(printed, self._reads(command)))

    def _note_library(self) -> None:
        self._outcomes.append(_Outcome("", self._library.reads))

    def _give_up(self, command: list[str], complaint: str, missing: list[str]) -> NoReturn:
        for source in (source for symbol in missing for source in self._library.candidates(symbol)):
            if source.path in self._faults:
                raise self._faults[source.path]
        if not missing and (too_large := overflow_error(self._plan, complaint)):
            raise too_large
        run_tool(command, self._folder, self._failure)  # for its complaint, with C++ names as written
        raise InputError(complaint)

    def _supply(self, symbols: list[str], formats: Callable[[], list[str]]) -> list[str]:
        """The library's objects that define any of the symbols."""
        waiting = {symbol: self._library.candidates(symbol) for symbol in symbols}
        objects: dict[str, None] = {}
        while waiting := {symbol: sources for symbol, sources in waiting.items() if sources}:
            untried = {s[0].path: s[0] for s in waiting.values() if s[0].path not in self._compiled}
            for path in untried:
                self._compiled[path] = (_object_name("library", len(self._compiled), path), set())
            list(self._pool.map(partial(self._try, formats=formats()), untried.values()))
            for symbol, sources in waiting.items():
                name, defined = self._compiled[sources.pop(0).path]
                if symbol in defined:
                    objects[name] = None
                    sources.clear()
        return list(objects)

    def _try(self, source: SourceFile, formats: list[str]) -> None:
        name, defined = self._compiled[source.path]
        source = replace(source, flags=[*source.flags, *formats, "-fno-lto"])
        try:
            self._outcomes.append(_compile(self._plan, source, name, self._folder))
        except InputError as fault:  # it matters only if no other source has the symbol
            self._faults[source.path] = fault
        else:
            defined |= defined_symbols(self._folder / name)

    def _reads(self, command: list[str]) -> Reads:
        compiler, folder = self._plan.compiler, self._folder
        if compiler.is_gcc:
            # Once more, since the report would bury the warnings.
            report = run_tool([*command, "-Wl,--verbose"], folder, self._failure, _IN_ENGLISH)
            files = dependencies.gnu_ld_attempts(report, folder)
        else:
            files = prerequisites(folder / "image.d")
        reads = dependencies.named_in([*compiler.link_command[1:], *compiler.libraries], folder)
        search = re.findall(r'SEARCH_DIR\s*\(\s*"?([^")]+)', text_of(folder / "image.ld"))
        reads.add(dependencies.linked(files, [*reads.folders, *(folder / name for name in search)]))
        return reads
