"""`jouletune.profile`: where the cycles and the energy of a window go."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, TypedDict, Unpack

from ..errors import InputError, suggest
from ..files import as_path
from ..mcu import find_mcu, known_mcus
from ..mcu.board_file import Board, load_board
from ..mcu.description import TAG_MCU
from ..operations import workload_operation
from ..options import Quantity, lists_keywords, option, optional_quantity
from ..reporting import profiles  # noqa: F401 (lays the profiles out)
from ..sim.profiling.recording import record_image, record_operation, setting_to_profile
from ..sim.profiling.results import Profile, ProfileDifference, differences
from ..sim.session import MAX_PROFILED_CYCLES
from ..toolchain import Image, ToolchainSettings, Variant, build_image, find_variant, load_image
from ..toolchain.settings import given_settings

MAX_REPEATS = 10_000
_IMAGE_SUFFIXES = (".elf", ".out", ".hex", ".txt")


class ProfileOptions(TypedDict, total=False):
    operation: str | None
    supply: Quantity | None
    frequency: Quantity | None
    repeats: Annotated[int, 1]
    seed: Annotated[int, 1]
    mcu: str | Path | None
    trigger: str | None
    function: str | None
    max_cycles: Annotated[int, MAX_PROFILED_CYCLES]
    duration: Quantity | None
    board: str | Path | None
    workloads: Annotated[Sequence[Path | str], ()]
    compiler: str | None
    gcc: Path | str | None
    relic: Path | str | None


@lists_keywords
def profile(
    target: str | Path, new: str | Path | None = None, **options: Unpack[ProfileOptions]
) -> Profile | ProfileDifference:
    """Profiles `target`: a variant, a workload's folder or an ELF file. With `new`, compares the two.

    A variant is commanded as in a sweep. Any other ELF file needs `mcu` and runs from reset; its windows
    are the pulses of `trigger` or the calls of `function`.
    """
    if not 1 <= options["repeats"] <= MAX_REPEATS or options["max_cycles"] < 1:
        raise InputError(f"Give from 1 to {MAX_REPEATS:,} repeats, and a limit on cycles above zero.")
    first = _profile(str(target), options)
    if new is None:
        return first
    second = _profile(str(new), options)
    return ProfileDifference(first, second, differences(first, second))


def _profile(target: str, options: ProfileOptions) -> Profile:
    workloads = [Path(folder) for folder in options["workloads"]]
    if not target.lower().endswith(_IMAGE_SUFFIXES) and not os.path.isfile(as_path(target)):  # noqa: PTH113
        return _of_variant(find_variant(target, workloads), None, options)
    image = load_image(Path(target))
    if not image.functions:
        raise InputError(f"{target} names no functions. Give the ELF file, and do not strip it.")
    if image.variant is None or not image.takes_commands:
        return _of_image(image, options)
    try:
        variant = find_variant(image.variant, workloads)
    except InputError as error:
        remedy = f"name its folder with {option('workloads')}"
        raise InputError(f"{target} is a build of {image.variant}; {remedy}. {error}") from None
    return _of_variant(variant, image, options)


def _of_variant(variant: Variant, saved: Image | None, options: ProfileOptions) -> Profile:
    if options.get("function"):
        raise InputError(
            f"{variant.name} opens its own window. Leave out {option('function')}, and find it in the table."
        )
    if options.get("duration"):
        raise InputError(f"{variant.name} ends by itself. Leave out {option('duration')}.")
    operation = workload_operation(variant.name, variant.operations, options.get("operation"))
    is_tag = variant.mcu == TAG_MCU
    if is_tag and (
        options.get("board") or options.get("trigger") or options.get("mcu") not in (None, TAG_MCU)
    ):
        unwanted = f"{option('board')}, {option('trigger')} and {option('mcu')}"
        raise InputError(
            f"{variant.name} is a tag, which has no pins and no other chip. Leave out {unwanted}."
        )
    mcu = find_mcu(options.get("mcu") or variant.mcu)
    setting = setting_to_profile(mcu, options.get("supply"), options.get("frequency"))
    toolchain = {key: value for key, value in options.items() if key in ToolchainSettings.model_fields}
    image = saved or build_image(variant, given_settings(**toolchain))
    job = (variant, image, mcu, setting, operation, options["repeats"], options["seed"])
    if is_tag:
        from ..silicon.tag_profile import record_tag  # no other chip needs synthesis loaded

        recording = record_tag(*job)
    else:
        recording = record_operation(*job, _board(options))
    return Profile.of(recording, saved.path.name if saved else image.variant or variant.name, operation)


def _of_image(image: Image, options: ProfileOptions) -> Profile:
    name, chip = image.path.name, options.get("mcu")
    if chip is None:
        raise InputError(f"Say which chip {name} is for, with {option('mcu')}. {suggest('', known_mcus())}")
    if options.get("operation") or options["repeats"] > 1:
        raise InputError(f"{name} runs by itself. Leave out {option('operation')} and {option('repeats')}.")
    mcu, trigger, function = find_mcu(chip), options.get("trigger"), options.get("function")
    supply_v = setting_to_profile(mcu, options.get("supply"), None).supply_v
    recording = record_image(
        image,
        mcu,
        supply_v,
        trigger,
        function,
        options["max_cycles"],
        duration_s=optional_quantity("duration", options.get("duration"), "s"),
        source_hz=optional_quantity("frequency", options.get("frequency"), "Hz"),
        board=_board(options),
    )
    return Profile.of(recording, name, None)


def _board(options: ProfileOptions) -> Board | None:
    path = options.get("board")
    return load_board(path) if path else None
