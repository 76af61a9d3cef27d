"""Makes the accelerators that a variant's workload.toml names, and checks that they fit the tag."""

import runpy
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import sha256
from pathlib import Path
from typing import Any

from ..errors import InputError, JouletuneError, import_extra
from ..toolchain import Variant
from .netlist import GLUE

_MAKER = "accelerator"


def accelerator_scripts(variant: Variant) -> dict[str, Path]:
    """The script of each of the variant's accelerators, by name."""
    return {
        name: (placed.file.parent / table.script).resolve()
        for placed in variant.workload.parts
        for name, table in placed.part.accelerators.items()
        if table.applies(variant.values)
    }


def scripts_digest(variant: Variant) -> str:
    return sha256(b"".join(map(_read, accelerator_scripts(variant).values()))).hexdigest()[:16]


def make_accelerators(variant: Variant) -> dict[str, Any]:
    """Makes new accelerators, by name. Their scripts run in this process, where Amaranth needs them."""
    if not accelerator_scripts(variant):
        return {}
    base = import_extra("jouletune.gateware.tag.accelerator", "gateware").Accelerator
    made = {}
    for name, script in accelerator_scripts(variant).items():
        _read(script)
        with blamed_on_accelerators(variant):
            maker = runpy.run_path(str(script)).get(_MAKER)
            made[name] = maker(variant.typed_values()) if callable(maker) else None
        if not isinstance(made[name], base):
            raise InputError(f"{script} must define {_MAKER}(options), and that must return an Accelerator.")
    _check_fit(variant, made)
    return made


def check_components(variant: Variant, accelerators: dict[str, Any], data_bits: int) -> None:
    """Elaborates each once, so that a fault in it is told in its own terms."""
    for name, accelerator in accelerators.items():
        with blamed_on_accelerators(variant):
            component = accelerator.component(data_bits)
            if component is not None:
                import_extra("amaranth.hdl", "gateware").Fragment.get(component, None)
            ports = set() if component is None else set(component.signature.members)
        needs = {
            "io": ("registers", accelerator.registers),
            "cpu": ("a window", accelerator.window),
            "ram": ("the port cpu", "cpu" in ports),
            "hold": ("the port ram without cpu", ports & {"ram", "cpu"} == {"ram"}),
        }
        for port, (reason, is_needed) in needs.items():
            if is_needed and port not in ports:
                raise InputError(
                    f"The accelerator {name} has {reason}, so give its component the port {port}."
                )


@contextmanager
def blamed_on_accelerators(variant: Variant) -> Iterator[None]:
    """Turns what an accelerator's code raises into a short error that names its line."""
    scripts = {str(script) for script in accelerator_scripts(variant).values()}
    try:
        yield
    except JouletuneError:
        raise
    except Exception as error:
        if not scripts:
            raise
        frames = traceback.extract_tb(error.__traceback__)
        own = [f"{frame.filename}, line {frame.lineno}" for frame in frames if frame.filename in scripts]
        place = own[-1] if own else f"An accelerator of {variant.name}"
        raise InputError(f"{place}: {type(error).__name__}: {error!s:.300}") from None


def _read(script: Path) -> bytes:
    if not script.is_file():
        raise InputError(f"accelerators: there is no script {script}. Its path starts at its TOML file.")
    return script.read_bytes()


def _check_fit(variant: Variant, accelerators: dict[str, Any]) -> None:
    tag = "jouletune.gateware.tag"
    taken_names = (*import_extra(f"{tag}.top", "gateware").OWN_PARTS, GLUE)
    free = {
        "registers": import_extra(f"{tag}.accelerator", "gateware").FREE_REGISTERS,
        "window": range(
            import_extra(f"{tag}.buses", "gateware").DATA_START, int(variant.values["ram_bytes"])
        ),
    }
    owners: dict[tuple[str, int], str] = {}
    for name, accelerator in accelerators.items():
        if name in taken_names:
            raise InputError(f"{variant.file}: accelerators: the tag already has a part '{name}'. Rename it.")
        for kind, allowed in free.items():
            for address in getattr(accelerator, kind):
                if address not in allowed:
                    raise InputError(
                        f"The accelerator {name} has {address:#x} in its {kind}. Choose from "
                        f"{allowed.start:#x} to {allowed.stop - 1:#x}."
                    )
                if (owner := owners.setdefault((kind, address), name)) != name:
                    raise InputError(f"{owner} and {name} both have {address:#x} in their {kind}. Move one.")
