"""Meters that stream every sample to the host. Windows are summed as they come, so memory stays flat."""

import math
import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from ...columns import Status
from ...protocol.link import Clock, Doubt
from ..protocols import MeterReading, MeterTraits
from .context import GatingName

MAX_WINDOWS = 256

_POLL_S = 0.005
_START_TIMEOUT_S = 3.0
# How far a stream may trail the events in it, and how far its clock may be from the host's.
_LATENCY_S = 0.1
_CLOCK_TOLERANCE = 0.001
_PATIENCE_S = 0.5


@dataclass(frozen=True)
class Block:
    current_a: NDArray[np.float64]
    trigger: NDArray[np.bool_]
    gapped: bool = False
    """Samples are missing or damaged in it, or just before it."""
    drop_v: NDArray[np.float64] | None = None
    """Across the shunt that was switched in for each sample."""
    filtered_out_a: NDArray[np.float64] | None = None
    """What a filter has taken from each sample."""


class SampleStream(Protocol):
    @property
    def traits(self) -> MeterTraits: ...

    def start(self, deliver: Callable[[Block], None]) -> None:
        """Starts streaming. `deliver` is called from another thread."""

    def stop(self) -> None:
        """Stops streaming, if it has started. Raises BenchError if the stream broke."""


@dataclass
class CurrentSums:
    cut_off: bool = False
    samples: int = 0
    total: float = 0.0
    total_of_squares: float = 0.0
    minimum: float = math.inf
    maximum: float = -math.inf
    first_drop_v: float = 0.0
    last_drop_v: float = 0.0
    total_filtered_out: float = 0.0

    def add_part(self, block: Block, start: int, stop: int) -> None:
        if block.drop_v is not None:
            if not self.samples:
                self.first_drop_v = float(block.drop_v[start])
            self.last_drop_v = float(block.drop_v[stop - 1])
        if block.filtered_out_a is not None:
            self.total_filtered_out += float(block.filtered_out_a[start:stop].sum())
        self.add(block.current_a[start:stop])

    def add(self, current_a: NDArray[np.float64]) -> None:
        self.samples += len(current_a)
        self.total += float(current_a.sum())
        self.total_of_squares += float(np.square(current_a).sum())
        self.minimum = min(self.minimum, float(current_a.min()))
        self.maximum = max(self.maximum, float(current_a.max()))

    def reading(self, traits: MeterTraits, still_open: bool = False) -> MeterReading:
        status = Status.CLIPPED if max(self.maximum, -self.minimum) >= traits.full_scale_a else Status.OK
        return MeterReading(
            duration_s=self.samples / traits.sample_rate_hz,
            samples=self.samples,
            mean_a=self.total / self.samples,
            mean_square_a2=self.total_of_squares / self.samples,
            minimum_a=self.minimum,
            maximum_a=self.maximum,
            status=Status.CUT_OFF if self.cut_off or still_open else status,
            drop_rise_v=self.last_drop_v - self.first_drop_v,
            filtered_out_a=self.total_filtered_out / self.samples,
        )


class WindowIntegrator:
    """Sums samples into windows: by the trigger, or one of the first `timed_samples` samples."""

    def __init__(self, gating: GatingName = "level", timed_samples: int | None = None) -> None:
        self._gating = gating
        self._timed_samples = timed_samples
        self._lock = threading.Lock()
        self._windows: list[CurrentSums] = []
        self._is_open = False
        self._trigger: bool | None = None
        self._gapped = False
        self.samples_seen = 0

    def add(self, block: Block) -> None:
        with self._lock:
            self._gapped |= block.gapped or not np.isfinite(block.current_a).all()
            if len(block.current_a) and len(self._windows) <= MAX_WINDOWS:
                self._add_gated(block, self._gate(block.trigger))
            self.samples_seen += len(block.current_a)

    def readings(self, traits: MeterTraits) -> list[MeterReading]:
        with self._lock:
            # A gap anywhere could hide an edge of the trigger, so it spoils every window.
            if self._gapped:
                raise Doubt(
                    Status.GAPPED,
                    f"Samples from the {traits.name} were lost. "
                    "Give it a USB port of its own, and close busy programs.",
                )
            if len(self._windows) > MAX_WINDOWS:
                raise Doubt(
                    Status.EXTRA_TRIGGER,
                    f"The trigger opened more than {MAX_WINDOWS} windows. Check its wire and its ground.",
                )
            last = self._windows[-1] if self._is_open else None
            return [window.reading(traits, window is last) for window in self._windows]

    def _gate(self, trigger: NDArray[np.bool_]) -> NDArray[np.bool_]:
        if self._timed_samples is not None:
            return np.arange(len(trigger)) < self._timed_samples - self.samples_seen
        if self._gating == "level":
            return trigger
        before = np.r_[trigger[0] if self._trigger is None else self._trigger, trigger[:-1]]
        self._trigger = bool(trigger[-1])
        gate: NDArray[np.bool_] = np.logical_xor.accumulate(trigger & ~before) ^ self._is_open
        return gate

    def _add_gated(self, block: Block, gate: NDArray[np.bool_]) -> None:
        edges = np.flatnonzero(np.diff(gate, prepend=False, append=False))[: 2 * MAX_WINDOWS + 4]
        for start, stop in edges.reshape(-1, 2):
            if start or not self._is_open:
                start_unseen = self.samples_seen + start == 0 and self._timed_samples is None
                self._windows.append(CurrentSums(cut_off=start_unseen))
            self._windows[-1].add_part(block, start, stop)
        self._is_open = bool(gate[-1])


class StreamingMeter:
    def __init__(self, stream: SampleStream, clock: Clock, gating: GatingName = "level") -> None:
        self._stream = stream
        self._clock = clock
        self._gating = gating
        self._integrator = WindowIntegrator(gating)
        self._origin_s: float | None = None

    @property
    def traits(self) -> MeterTraits:
        return self._stream.traits

    def arm(self) -> None:
        self._start(WindowIntegrator(self._gating))

    def collect(self) -> list[MeterReading]:
        if self._origin_s is not None:
            elapsed_s = self._clock.now() - self._origin_s
            self._run_until(elapsed_s * (1 + _CLOCK_TOLERANCE) + _LATENCY_S)
        return self._integrator.readings(self.traits)

    def sample(self, duration_s: float) -> MeterReading:
        samples = max(1, round(duration_s * self.traits.sample_rate_hz))
        self._start(WindowIntegrator(timed_samples=samples))
        self._run_until((samples + 2) / self.traits.sample_rate_hz)
        return self._integrator.readings(self.traits)[0]

    def _start(self, integrator: WindowIntegrator) -> None:
        self._stream.stop()
        self._integrator, self._origin_s = integrator, None
        self._stream.start(integrator.add)
        if not self._wait_for(1, self._clock.now() + _START_TIMEOUT_S):
            self._stream.stop()
            raise Doubt(Status.NO_ANSWER, f"The {self.traits.name} sends no samples. Plug it in again.")
        self._origin_s = self._clock.now() - integrator.samples_seen / self.traits.sample_rate_hz

    def _run_until(self, stream_time_s: float) -> None:
        """Streams up to this time. A stream that trails the clock has lost samples, whatever it counts."""
        assert self._origin_s is not None
        due_s = self._origin_s + stream_time_s * (1 + _CLOCK_TOLERANCE)
        deadline = max(due_s, self._clock.now()) + _PATIENCE_S
        self._origin_s = None
        try:
            caught_up = self._wait_for(int(stream_time_s * self.traits.sample_rate_hz), deadline)
        finally:
            self._stream.stop()
        if not caught_up:
            self._integrator.add(Block(np.empty(0), np.empty(0, np.bool_), gapped=True))

    def _wait_for(self, samples: int, deadline: float) -> bool:
        while self._integrator.samples_seen < samples:
            if self._clock.now() > deadline:
                return False
            self._clock.sleep(_POLL_S)
        return True
