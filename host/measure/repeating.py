"""Rebuilds the config that made a run, in order to repeat the sweep or to verify an answer."""

from collections.abc import Iterator, Mapping
from copy import deepcopy
from functools import cache, partial
from pathlib import Path
from typing import Any

from ..columns import IMAGE_DIGITS
from ..errors import InputError
from ..runs.files import IMAGES, MANIFEST
from ..runs.plans import DAMAGE, is_swept
from ..runs.sharing import located, private_copy, restored
from ..toolchain.variants import MCU_OPTION
from .config import Config, load_config
from .plan import Plan
from .preparing import select_variants
from .provenance import as_tables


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
        return as_tables(load_config(file)) if file else {}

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
            yield image["built"]["keys"] | {"name": name, "path": path}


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


def config_to_repeat(folder: Path, manifest: Mapping[str, Any]) -> tuple[Config, str | None]:
    """Returns the config that made a run, and its file if that is still there."""
    if not is_swept(manifest):
        raise InputError(f"{folder} was not made by a sweep, so it cannot be repeated. Give a config.")
    return config_of_run(folder, manifest), located(manifest.get("config_file"), folder)


def changes_since(folder: Path, manifest: Mapping[str, Any], plan: Plan) -> list[str]:
    """Says which programs are no longer those that a run measured."""
    images = manifest.get("images", {})
    return [
        f"{name} is not the firmware that {folder.resolve().name} measured."
        for name, program in plan.programs.items()
        if images.get(name, {}).get("sha256") != program.image.sha256
    ]
