"""Lists and builds the images of an entry with a `build`: one for each clock and option."""

import itertools
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..errors import InputError, suggest
from ..toolchain import Image
from ..toolchain.own_build import OwnBuild, OwnBuilder, StaleBuild
from ..toolchain.user_programs import PLACEHOLDER
from ..toolchain.variants import MCU_OPTION
from ..units import format_quantity
from .config import MAX_BUILDS, FinishedImage, SweepSettings, option_text

_CLOCK = "frequency_hz"


@dataclass(frozen=True)
class PlannedImage:
    entry: FinishedImage
    """With its name, and with no placeholder left."""
    index: int
    """Of the entry in the config that it came from."""
    shares_path: bool = False

    @property
    def name(self) -> str:
        return self.entry.name or self.entry.path.stem


def placeholders(entry: FinishedImage) -> list[str]:
    """The names in an entry's commands and path, in their order."""
    if entry.build is None:
        return []
    texts = [*itertools.chain(*entry.build), str(entry.path)]
    return list(dict.fromkeys(PLACEHOLDER.findall(" ".join(texts))))


def options_of(entry: FinishedImage) -> list[str]:
    return [*entry.options, *(name for name in placeholders(entry) if name != _CLOCK)]


def plan_images(sweep: SweepSettings) -> list[PlannedImage]:
    planned = []
    for index, entry in enumerate(sweep.images):
        if entry.build is None:
            planned.append(PlannedImage(entry, index))
            continue
        axes = _axes(entry, sweep)
        if len(planned) + math.prod(map(len, axes.values())) > MAX_BUILDS:
            raise InputError(f"sweep.images.build: it makes over {MAX_BUILDS} images. List fewer values.")
        shares_path = bool(axes.keys() - PLACEHOLDER.findall(str(entry.path)))
        for values in itertools.product(*axes.values()):
            planned.append(
                PlannedImage(_filled(entry, dict(zip(axes, values, strict=True))), index, shares_path)
            )
    return planned


def _axes(entry: FinishedImage, sweep: SweepSettings) -> dict[str, list[str]]:
    known = {_CLOCK: [str(round(hz)) for hz in sweep.frequency], MCU_OPTION: [entry.mcu], **sweep.options}
    axes = {}
    for name in placeholders(entry):
        if name not in known:
            raise InputError(
                f"sweep.images.build: {{{name}}} has no values. List them under [sweep.options]. "
                f"{suggest(name, known)}"
            )
        if not known[name]:
            raise InputError(f'sweep.frequency: {{{name}}} needs this key. Add it, like ["1 MHz", "8 MHz"].')
        try:
            axes[name] = list(dict.fromkeys(map(option_text, known[name])))
        except ValueError as error:
            raise InputError(f"sweep.options.{name}: {error}") from None
    return axes


def _filled(entry: FinishedImage, values: Mapping[str, str]) -> FinishedImage:
    def fill(text: str) -> str:
        return PLACEHOLDER.sub(lambda found: values.get(found[1], found[0]), text)

    options = {name: value for name, value in values.items() if name != _CLOCK}
    built_for_hz = float(values[_CLOCK]) if _CLOCK in values else entry.built_for
    parts = [f"{name}={options[name]}" for name in sorted(options)]
    if _CLOCK in values:
        parts.insert(0, "clock=" + format_quantity(float(values[_CLOCK]), "Hz", 9).replace(" ", ""))
    stem = PLACEHOLDER.sub("", entry.path.stem).strip("-_. ") or "image"
    return entry.model_copy(
        update={
            "build": [list(map(fill, command)) for command in entry.build or ()],
            "path": Path(fill(str(entry.path))),
            "name": ":".join([entry.name or stem, *parts]),
            "mcu": options.pop(MCU_OPTION, entry.mcu),
            "task": entry.task and fill(entry.task),
            "built_for": built_for_hz,
            "options": entry.options | options,
        }
    )


def build_images(
    planned: Sequence[PlannedImage], folder: Path, failed: Callable[[PlannedImage, InputError], None]
) -> Iterator[tuple[PlannedImage, Image]]:
    """Runs each build. One that leaves a stale image casts doubt on its fellows too, so it stops them all."""
    for _, fellows in itertools.groupby(planned, lambda each: each.index):
        builder, waiting = OwnBuilder(), list(fellows)
        first = waiting[0] if len(waiting) > 1 else None
        while waiting:
            each = waiting.pop(0)
            entry = each.entry
            build = OwnBuild(
                each.name, entry.build or (), folder, entry.path, entry.timeout, each.shares_path
            )
            try:
                image = builder.build(build)
            except StaleBuild:
                if each is not first:
                    raise
                # The user may have built just this by hand. After the others, it must be built anew.
                first = None
                waiting.append(each)
            except InputError as error:
                failed(each, error)
            else:
                yield each, image
