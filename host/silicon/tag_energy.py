"""What one job costs a tag: its RTL does the whole job, and its netlist repeats slices of it."""

import json
import sys
from dataclasses import asdict, dataclass
from functools import cache, cached_property
from hashlib import sha256
from pathlib import Path

from ..resources import resource_folder
from ..toolchain import Image, Variant
from ..version import __version__
from .air import CARRIER_HZ
from .cache import cached_file
from .designs import design_area, make_netlist
from .energy import ALLOWED_ERROR, SLICE_CYCLES, SLICES, JobEnergy, job_energy
from .gates import GateModel
from .library import CellLibrary
from .netlist import as_verilog
from .recording import Recorder
from .tags import POWER_UP_CYCLES, run_job, tag_design


@dataclass(frozen=True)
class TagCost:
    """A job's time and energy, from the reader's first request until it may speak after the last reply."""

    duration_s: float
    energy: JobEnergy
    record: dict[str, str]


@cache
def _digest(folder: Path) -> str:
    sources = (file.read_bytes() for file in sorted(folder.rglob("*.py")))
    return sha256(__version__.encode() + b"".join(sources)).hexdigest()


def design_digest(library: CellLibrary) -> str:
    """A hash of the tag's sources and of the cells: all but the firmware."""
    return _digest(resource_folder("gateware") / "tag")[:16] + library.digest[:16]


class SynthesisedTag:
    def __init__(self, variant: Variant, image: Image, library: CellLibrary) -> None:
        self._variant, self._image = variant, image
        self.netlist = make_netlist(tag_design(variant, image), library)
        self.area = design_area(variant.name, self.netlist)
        self._digest = sha256((library.digest + as_verilog(self.netlist)).encode()).hexdigest()

    @cached_property
    def _gates(self) -> GateModel:
        return GateModel(self.netlist)

    def cost(self, operation: str, divisor: int, seed: bytes, whole: bool = False) -> TagCost:
        """Simulates one job, every cycle of it if `whole`.

        Raises LinkError or WrongResult if the tag fails its reader.
        """
        slices, allowed_error = (sys.maxsize, 0.0) if whole else (SLICES, ALLOWED_ERROR)

        def make(folder: Path) -> None:
            design = tag_design(self._variant, self._image)
            recorder = Recorder(design, self.netlist, slices, SLICE_CYCLES, asleep="core.gated.sleeping")
            recorder.begin(POWER_UP_CYCLES)
            job = run_job(recorder, self._variant, operation, divisor, seed)
            energy = job_energy(self._gates, recorder, job.duration_s, CARRIER_HZ, allowed_error)
            cost = TagCost(job.duration_s, energy, job.record)
            (folder / "cost.json").write_text(json.dumps(asdict(cost)), encoding="utf-8")

        job = (operation, seed, self._variant.checker.digest, self._variant.values, divisor, slices)
        stored = json.loads(
            cached_file("cost.json", (self._digest, _digest(Path(__file__).parent), job), make).read_bytes()
        )
        return TagCost(stored["duration_s"], JobEnergy(**stored["energy"]), stored["record"])
